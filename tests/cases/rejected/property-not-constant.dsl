concept box { n: int = 0, o: int? }
object b: box
action a { cost = b.n; effect { } }  # error: a property is a constant
