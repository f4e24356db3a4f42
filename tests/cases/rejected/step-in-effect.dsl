action a { on started; effect { wait 1s } }  # error: only a plan has steps
