concept box { n: int = 0, o: int? }
object b: box
fn f() { if exists(@x: box) { print @x } }  # error: `@x` stays inside `exists`
