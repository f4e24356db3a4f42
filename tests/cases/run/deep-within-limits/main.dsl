# Calls and plans may nest to just under 1,000.
fn f(@n: int) -> int = if @n == 0 then 0 else f(@n - 1) + 1
plan p @n: int { steps { if @n > 0 { do p (@n - 1) } else { print f(990) } } }
start p 990
