concept box { n: int = 0, o: int? }
object b: box
fn f() -> int = max(@x.n for @x: box)  # error: `max` may give `none`
