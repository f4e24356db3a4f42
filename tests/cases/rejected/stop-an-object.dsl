concept box { n: int = 0, o: int? }
object b: box
fn f() { stop b }  # error: `stop` takes a decision
