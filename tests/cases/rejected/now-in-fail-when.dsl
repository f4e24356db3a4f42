plan p { fail when now > 1s; steps { wait 1h } }  # error: a standing condition may not use `now`
