concept box { n: int = 0, o: int? }
object b: box
fn f() { if @x: box { print @x } else { print @x } }  # error: `@x` is bound only if the condition holds
