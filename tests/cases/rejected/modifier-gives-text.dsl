concept box { n: int = 0, o: int? }
object b: box
modifier big for @_x: box = "very"  # error: a modifier gives a number or a bool
