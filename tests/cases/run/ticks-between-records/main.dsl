# Ticks fire while timed records keep the run alive.
event ping { n: int }
action a { on ping(n: @n); effect { print "{now} {@n}" } }
action t { on every 2s; effect { print "{now} tick" } }
