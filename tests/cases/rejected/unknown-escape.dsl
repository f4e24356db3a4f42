fn f() -> text = "a\q"  # error: there is no such escape
