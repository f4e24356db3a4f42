# `halt` as a step ends the run at once.
plan p { steps { print "a"; halt; print "never" }; finally { print "p over" } }
plan q { steps { print "never" }; finally { print "q over" } }
start p
start q
action go { on started; effect { print "never" } }
