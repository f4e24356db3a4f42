# `after` starts again once the `when` has lapsed.
concept panel { a: bool = false, b: bool = false, n: int = 0, o: int? }
object p: panel
action a { when panel(a: false); after 2s; effect { print now } }
plan main { steps { wait 1s; set p.a = true; set p.a = false } }
start main
