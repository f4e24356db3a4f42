# A field is named inside an aggregate too.
concept panel { a: bool = false, b: bool = false, n: int = 0, o: int? }
object p: panel
concept c { n: int }
action a { when @x: panel and count(c(n: @x.n)) == 0; effect { print "a" } }
plan main { steps { wait 1s; set p.n = 2 } }
start main
