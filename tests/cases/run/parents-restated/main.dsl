# A child settles what its parents disagree on.
concept a { x: int = 1 }
concept b { y: int = 0, x: int = 2 }
concept d is a, b { x: int = 3 }
action begin { on started; effect { add d(); for a(x: @x) { print @x }; for @b: b { print @b.x } } }
