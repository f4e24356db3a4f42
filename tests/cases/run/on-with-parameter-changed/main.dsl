# A triggered binding is withdrawn when its parameter no longer holds.
concept panel { a: bool = false, b: bool = false, n: int = 0, o: int? }
object p: panel
action a @n: int { on started; when panel(n: @n); after 2s; effect { print @n } }
plan main { steps { wait 1s; set p.n = 5 } }
start main
