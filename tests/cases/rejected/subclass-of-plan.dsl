plan p { steps { wait 1s } }
plan q is p { steps { wait 1s } }  # error: a plan is terminal
