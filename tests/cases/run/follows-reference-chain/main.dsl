# A standing condition follows references through a recursive function.
concept node { v: int = 0, next: node? }
object a: node(next: b)
object b: node
object c: node(v: 0)
fn last(@n: node) -> int = if let @m = @n.next then last(@m) else @n.v
plan w { steps { wait until last(a) > 0; print now } }
start w
plan main { steps { wait 1s; set b.next = c; set b.v = 1; wait 1s; set c.v = 1 } }
start main
