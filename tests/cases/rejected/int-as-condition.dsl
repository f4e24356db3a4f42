fn f() { if 1 { print 1 } }  # error: a condition is not an int
