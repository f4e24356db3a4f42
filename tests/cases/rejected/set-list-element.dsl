fn f() { let @l = [1]; set @l[0] = 2 }  # error: a list is immutable
