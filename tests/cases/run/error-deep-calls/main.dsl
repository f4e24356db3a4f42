# Calls nested without end are an error.
fn f(@n: int) -> int = f(@n + 1) + 1
action go { on started; effect { print f(0) } }
