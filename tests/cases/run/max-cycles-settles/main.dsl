# Steps 1 and 2 follow the last cycle.
action a { effect { print "a" } }
plan p { steps { do a; print "settled"; do a }; finally { print "over" } }
start p
