# `needs` and `priority` name no fields.
concept panel { a: bool = false, b: bool = false, n: int = 0, o: int? }
object p: panel
action a { when @x: panel; needs @x.n >= 0; priority @x.n; effect { print "a" } }
plan main { steps { wait 1s; set p.n = 2 } }
start main
