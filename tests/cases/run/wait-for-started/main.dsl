# A top-level plan is adopted before `started`.
plan p { steps { wait for started; print "started"; wait for input-ended; print "ended" } }
start p
event ping { n: int }
