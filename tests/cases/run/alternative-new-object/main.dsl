# A new object becomes an alternative of a running `do`.
concept c { n: int }
object x: c(n: 1)
action t @v: c { needs @v.n > 5; effect { print @v.n } }
plan main { steps { all { do t c; { wait 1s; add c(n: 7) } } } }
start main
