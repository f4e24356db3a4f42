concept box { n: int = 0, o: int? }
object b: box
fn f() { set b.n += 0.5 }  # error: `n` is an int
