concept box { n: int = 0, o: int? }
object b: box
fn f() { if let @x = b.o { set @x = 2 } }  # error: only a `let` statement makes a settable variable
