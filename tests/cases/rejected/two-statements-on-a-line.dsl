fn f() { print 1 print 2 }  # error: statements are parted by a line end or `;`
