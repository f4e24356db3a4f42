# With no cycle allowed, plans still settle.
plan p { steps { print "settled" } }
start p
action go { on started; effect { print "never" } }
