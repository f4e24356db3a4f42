# Each `do` has its own request.
action a { effect { print "a" } }
plan main { steps { all { do a; do a } } }
start main
