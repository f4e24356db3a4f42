concept box { n: int = 0, o: int? }
object b: box
fn luck() -> int = pick([1, 2])
modifier lucky for @_b: box = luck()  # error: a random draw through a function
