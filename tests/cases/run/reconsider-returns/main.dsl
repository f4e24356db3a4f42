# A plan that `reconsider` stopped may come up again.
concept panel { a: bool = false, b: bool = false, n: int = 0, o: int? }
object p: panel
action c { on request }
plan a is c { priority 10; steps { print "a"; wait 5s } }
plan b is c { priority p.n; steps { print "b"; wait 5s } }
plan main { steps { all { do c reconsider 0; { wait 1s; set p.n = 20; wait 1s; set p.n = 0 } } } }
start main
