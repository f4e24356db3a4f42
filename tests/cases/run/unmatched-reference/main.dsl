# `@x.field` names nothing if `@x` is not a matched object.
concept c { n: int = 0 }
concept h { r: c }
object x: c
object y: h(r: x)
action a { when h(r: @r) and @r.n >= 0; effect { print "a" } }
plan main { steps { wait 1s; set x.n = 2 } }
start main
