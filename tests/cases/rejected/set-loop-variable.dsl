fn f() { for @x in [1] { set @x = 2 } }  # error: only a `let` statement makes a settable variable
