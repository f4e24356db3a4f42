fn f() -> text = "a" + 1  # error: `+` joins two texts
