fn f(@n: int) -> int = f(1, 2)  # error: `f` takes one argument
