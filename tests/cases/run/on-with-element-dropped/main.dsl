# A triggered binding is withdrawn when its element leaves the list.
concept c { l: [int] }
object x: c(l: [1, 2])
action a { on started; when @e in x.l; after 2s; effect { print @e } }
plan main { steps { wait 1s; set x.l = [3, 2] } }
start main
