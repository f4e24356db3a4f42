# `start` with no alternative is an error.
plan p { on request; when false; steps { print "never" } }
action go { on started; effect { start p } }
