# The fields of a pattern bind left to right, as written.
concept e { a: int, b: int }
action begin { on started; effect { add e(a: 1, b: 1); add e(a: 1, b: 2); print count(e(b: @x, a: @x - 1)) } }
