# `for` keeps the values that its matches had when it began.
concept c { n: int }
action begin { on started; effect { add c(n: 1); let @b = add c(n: 2); for c(n: @n) { print @n; set @b.n = 9 } } }
