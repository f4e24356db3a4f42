# `ties newest` also ranks the alternatives of a `do`.
ties newest
concept c
object x, y: c
action a @c: c { effect { print @c } }
plan main { steps { do a c } }
start main
