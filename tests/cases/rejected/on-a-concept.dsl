concept box { n: int = 0, o: int? }
object b: box
action a { on box(); effect { } }  # error: an object triggers by `added`, `changed` or `removed`
