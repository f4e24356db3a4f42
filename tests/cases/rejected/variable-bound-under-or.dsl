concept box { n: int = 0, o: int? }
object b: box
fn f() { if @x: box or true { print @x } }  # error: `@x` stays inside the `or`
