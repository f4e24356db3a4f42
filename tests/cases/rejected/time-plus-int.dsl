fn f() -> time = 1s + 1  # error: a time adds only to a time
