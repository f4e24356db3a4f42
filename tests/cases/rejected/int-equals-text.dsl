fn f() -> bool = 1 == "1"  # error: an int is never a text
