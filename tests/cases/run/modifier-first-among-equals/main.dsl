# Of equally specific modifiers, the first declared counts.
concept a
concept b
concept c is b, a
object x: c
modifier m for @_v: a = 100
modifier m for @_v: b = 0
action t @v: c { effect { print @v } }
plan main { steps { do t m c } }
start main
