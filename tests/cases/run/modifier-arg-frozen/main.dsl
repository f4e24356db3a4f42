# A modifier's arguments are evaluated when the step starts.
concept panel { a: bool = false, b: bool = false, n: int = 0, o: int? }
object p: panel
concept c { n: int = 1 }
object x: c
modifier over(@k: int) for @v: c = @v.n > @k
action t @v: c { after 1s; effect { print @v } }
plan main { steps { all { do t over(p.n) c; set p.n = 5 } } }
start main
