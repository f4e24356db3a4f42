# A reference to a removed object matches no pattern.
concept c
object x: c
concept h { r: c }
action w { when h(r: @r) and not @r: c; effect { print now } }
plan main { steps { add h(r: x); wait 1s; remove x } }
start main
