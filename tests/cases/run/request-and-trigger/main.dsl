# `on request` is one alternative among the `on` clauses.
event ping { n: int }
action a @n: int { on request; on ping(n: @n); effect { print @n } }
plan main { steps { do a 1; emit ping(n: 2) } }
start main
