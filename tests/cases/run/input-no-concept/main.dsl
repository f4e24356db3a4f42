# A bad record is an error when its turn comes.
event ping { n: int }
action a { on ping(n: @n); effect { print "{now} {@n}" } }
