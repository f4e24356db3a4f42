concept box { n: int = 0, o: int? }
object b: box
fn f() -> bool = b.o < 3  # error: only `==` and `!=` take an optional as it is
