concept box { n: int = 0, o: int? }
object b: box
fn noisy() -> int { print 1; return 1 }
fn f() { add box() until noisy() > 0 }  # error: a standing condition may have no effect
