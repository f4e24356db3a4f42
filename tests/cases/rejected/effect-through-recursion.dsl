fn f(@n: int) -> int = if @n > 0 then g(@n) else 0
fn g(@n: int) -> int { print @n; return f(@n - 1) }
action a { when f(1) > 0; effect { } }  # error: `f` prints through `g`
