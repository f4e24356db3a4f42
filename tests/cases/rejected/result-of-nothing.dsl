action a { effect { } }
plan p { steps { do a -> @r; print @r } }  # error: `a` has no result
