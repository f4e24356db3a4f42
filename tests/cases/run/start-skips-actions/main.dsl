# `start` takes the first-ranked plan, not an action.
action c { on request }
action a is c { priority 10; effect { print "a" } }
plan q is c { steps { print "q" } }
start c
