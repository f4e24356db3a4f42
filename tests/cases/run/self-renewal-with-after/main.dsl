# An action that renews itself waits for its `after` each time.
concept panel { a: bool = false, b: bool = false, n: int = 0, o: int? }
object p: panel
action a { when @x: panel(n: @n); after 2s; effect { print now; set @x.n = @n + 1 } }
