fn f() { print 1 / 1s }  # error: a number cannot be divided by a time
