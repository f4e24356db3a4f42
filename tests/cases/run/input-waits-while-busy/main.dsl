# Untimed records wait while the agent is busy, and `input-ended` comes before the clock jumps.
event ping { n: int }
action a { on ping(n: @n); takes 2s; effect { print "{now} {@n}" } }
action z { on input-ended; effect { print "{now} end" } }
plan p { steps { wait 1h; print "{now} woke" } }
start p
