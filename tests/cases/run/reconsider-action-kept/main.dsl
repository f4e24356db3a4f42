# `reconsider` stops only plans.
concept panel { a: bool = false, b: bool = false, n: int = 0, o: int? }
object p: panel
action c { on request }
action a is c { priority 1; takes 2s; effect { print "a"; set p.n = 50 } }
action b is c { priority p.n; effect { print "b" } }
plan main { steps { do c reconsider 0; print now } }
start main
