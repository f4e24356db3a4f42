concept box { n: int = 0, o: int? }
object b: box
action lift @x: box { effect { } }
plan p { steps { focus lift heavy box } }  # error: there is no modifier `heavy`
