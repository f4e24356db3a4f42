concept box { n: int = 0, o: int? }
object b: box
fn b() -> int = 1  # error: objects and functions share one namespace
