# The guards of a suspended subplan wait too.
concept panel { a: bool = false, b: bool = false, n: int = 0, o: int? }
object p: panel
plan q { until p.b; steps { wait 1h }; finally { print now } }
plan main { steps { all { do q needs not p.a; { wait 1s; set p.a = true; set p.b = true; wait 2s; set p.a = false } } } }
start main
