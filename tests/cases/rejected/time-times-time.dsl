fn f() { print 1s * 1s }  # error: a time scales only by a number
