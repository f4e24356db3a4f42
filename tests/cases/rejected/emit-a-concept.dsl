concept box { n: int = 0, o: int? }
object b: box
fn f() { emit box() }  # error: an object is added
