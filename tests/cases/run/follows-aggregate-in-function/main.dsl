# A standing condition follows an aggregate inside a function.
concept c { v: int }
fn total() -> int = sum(@v for c(v: @v))
action w { on started; needs total() == 2; effect { print now } }
plan main { steps { add c(v: 3) lasting 1s; add c(v: 2) } }
start main
