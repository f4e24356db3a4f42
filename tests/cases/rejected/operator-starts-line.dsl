fn f() -> int = 1
  + 2  # error: a line goes on after an operator, not before it
