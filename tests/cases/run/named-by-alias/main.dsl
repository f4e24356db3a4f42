# `@x.field` counts for whichever matched object `@x` denotes.
concept c { n: int = 0 }
concept h { r: c }
object x: c
object y: h(r: x)
action a { when h(r: @r) and @r.n >= 0 and c(); effect { print "a" } }
plan main { steps { wait 1s; set x.n = 2 } }
start main
