concept box { n: int = 0, o: int? }
object b: box
action a { when box(n: @n) and box(n: @n-1); effect { print @n } }  # error: `@n-1` is a new variable that nothing uses
