concept box { n: int = 0, o: int? }
object b: box
fn f() { set b.n = none }  # error: `n` is not optional
