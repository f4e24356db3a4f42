# Modifiers have their own namespace.
concept c
object x: c
modifier only for @_c: c = true
modifier best for @_c: c = true
modifier c for @_c: c = true
action take @v: c { effect { print @v } }
plan main { steps { do take best only c c } }
start main
