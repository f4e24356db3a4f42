# Timers fire before the input of the same time, and `--until` cuts the input off.
event ping { n: int }
action a { on ping(n: @n); effect { print "{now} {@n}" } }
action z { on input-ended; effect { print "{now} end" } }
action go { on started; effect { emit ping(n: 7) after 2s } }
