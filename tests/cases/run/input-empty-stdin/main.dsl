# An empty input ends at once.
event ping { n: int }
action a { on ping(n: @n); effect { print "{now} {@n}" } }
action z { on input-ended; effect { print "{now} end" } }
