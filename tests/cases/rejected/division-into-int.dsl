fn f() -> int = 4 / 2  # error: `/` gives a number
