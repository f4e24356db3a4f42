# An optional joins with a plain value.
concept panel { a: bool = false, b: bool = false, n: int = 0, o: int? }
object p: panel
concept q { n: int }
object q3: q(n: 3)
action begin { on started; effect { add panel(o: 3); for panel(o: @x) and q(n: @x) { print @x } } }
