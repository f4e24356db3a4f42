fn f(@n: int) { set @n = 2 }  # error: only a `let` statement makes a settable variable
