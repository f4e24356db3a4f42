# `--until` ends the run while the agent is busy.
action a { takes 1h; effect { print "a" } }
plan p { steps { do a }; finally { print now } }
start p
