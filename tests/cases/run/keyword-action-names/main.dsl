# An action may be named like a statement or a step.
action wait { effect { print "a" } }
action print { effect { print "b" } }
action stop { effect { print "c" } }
action start { effect { print "d" } }
action all { effect { print "e" } }
action do { effect { print "f" } }
plan main { steps { do wait; do print; do stop; do start; do all; do do } }
start main
