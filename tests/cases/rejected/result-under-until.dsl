concept box { n: int = 0, o: int? }
object b: box
action a -> int { effect { return 1 } }
plan p { steps { do a -> @r until b.n > 0; print @r } }  # error: a step with `until` may end without binding
