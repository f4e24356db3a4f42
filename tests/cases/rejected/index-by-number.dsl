fn f() -> int = [1][0.5]  # error: an index is an int
