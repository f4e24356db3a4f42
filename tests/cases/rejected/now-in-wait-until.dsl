plan p { steps { wait until now > 1s } }  # error: a standing condition may not use `now`
