# A tick finds its bindings when it fires.
concept panel { a: bool = false, b: bool = false, n: int = 0, o: int? }
object p: panel
action a { on every 1s; when panel(n: @n) and @n > 0; effect { print "{now} {@n}" } }
plan main { steps { wait 1500ms; set p.n = 1 } }
start main
