# `is` narrows to a class that is no subclass of the declared one.
concept a { x: int = 1 }
concept b { y: int = 2 }
concept c is a, b
object o: c
fn f(@v: a) -> int = if @v is b then @v.x + @v.y else 0
action begin { on started; effect { print f(o) } }
