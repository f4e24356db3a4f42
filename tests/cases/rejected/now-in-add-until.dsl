concept box { n: int = 0, o: int? }
object b: box
fn f() { add box() until now > 1s }  # error: a standing condition may not use `now`
