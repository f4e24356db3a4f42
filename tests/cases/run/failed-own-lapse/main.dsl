# A failed plan returns once its `when` has lapsed and holds again.
concept panel { a: bool = false, b: bool = false, n: int = 0, o: int? }
object p: panel
action c { on request }
plan a is c { when not p.a; priority 10; steps { print "a"; set p.n += 1; fail "x" } }
plan b is c { after 5s; steps { print "b" } }
plan main { steps { all { do c; { wait 1s; set p.a = true; set p.a = false } } } }
start main
