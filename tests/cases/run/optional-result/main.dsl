# `none` is a result.
action a -> int? { effect { return none } }
plan main { steps { do a -> @r; print @r } }
start main
