# A field in the argument of a function is named.
concept panel { a: bool = false, b: bool = false, n: int = 0, o: int? }
object p: panel
fn ok(@n: int) -> bool = @n >= 0
action a { when @x: panel and ok(@x.n); effect { print "a" } }
plan main { steps { wait 1s; set p.n = 2 } }
start main
