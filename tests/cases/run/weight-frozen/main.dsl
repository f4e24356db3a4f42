# `weight` is evaluated when the step starts.
concept panel { a: bool = false, b: bool = false, n: int = 0, o: int? }
object p: panel
event ping { n: int }
action a { on ping; priority 150; effect { print "a" } }
action b { on ping; effect { print "b" } }
plan main { steps { all { focus b weight p.n + 1; { set p.n = 9; emit ping(n: 1) } } } }
start main
