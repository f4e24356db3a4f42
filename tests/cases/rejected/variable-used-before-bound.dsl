concept box { n: int = 0, o: int? }
object b: box
action a { when @n > 0 and box(n: @n); effect { print @n } }  # error: variables are bound left to right
