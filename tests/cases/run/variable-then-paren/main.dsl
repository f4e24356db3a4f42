# A parenthesis after a variable starts a new phrase.
action a @m: int @n: int { effect { print "{@m} {@n}" } }
plan main { steps { let @x = 1; do a @x (@x + 1) } }
start main
