concept box { n: int = 0, o: int? }
object b: box
action lift @x: box { effect { } }
modifier over(@n: int) for @x: box = @x.n > @n
plan p { steps { focus lift over (3) box } }  # error: a modifier's arguments follow it with no space
