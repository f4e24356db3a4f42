# A `do` takes a result, a margin, a weight and guards together.
concept panel { a: bool = false, b: bool = false, n: int = 0, o: int? }
object p: panel
action a -> int { effect { return 1 } }
plan main { steps { do a -> @r reconsider 1 weight 2 within 1s fail when p.a needs true; print @r } }
start main
