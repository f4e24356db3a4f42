plan p { takes 1s; steps { wait 1s } }  # error: a plan has `steps` in place of `takes`
