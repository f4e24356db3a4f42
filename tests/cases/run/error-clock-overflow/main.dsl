# Overflow is a run-time error, of the clock too.
plan p { steps { wait 100000000d; wait 100000000d; print now } }
start p
