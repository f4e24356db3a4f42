# A statement step that fails is undone.
concept panel { a: bool = false, b: bool = false, n: int = 0, o: int? }
object p: panel
fn f() { set p.n = 1; print "undone"; fail "x" }
plan main { steps { try { f() } else { print p.n } } }
start main
