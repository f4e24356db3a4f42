fn f() { print [1, "a"] }  # error: a list has one type of element
