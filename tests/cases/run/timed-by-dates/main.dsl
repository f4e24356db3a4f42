# Dates count from the first record's.
event ping { n: int }
action a { on ping(n: @n); effect { print "{now} {@n}" } }
