# Adopting a requested plan is a cycle.
plan q { steps { print "q" } }
action a { effect { print "a" } }
plan main { steps { do q; do a } }
start main
