# The clock does not jump after the last of `--max-cycles`.
action a { on started; effect { print "a" } }
plan q { steps { wait 1s; print "never" }; finally { print now } }
start q
