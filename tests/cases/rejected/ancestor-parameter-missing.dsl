concept box { n: int = 0, o: int? }
object b: box
action lift @box: box
action shrug is lift { effect { } }  # error: a terminal has every parameter of its ancestors
