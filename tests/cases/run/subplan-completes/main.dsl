# A `do` ends with its plan, whatever its own guards say then.
concept panel { a: bool = false, b: bool = false, n: int = 0, o: int? }
object p: panel
plan q { steps { set p.a = true } }
plan main { steps { do q fail when p.a; print "ok" } }
start main
