action a { on started; takes 5; effect { } }  # error: `takes` needs a time
