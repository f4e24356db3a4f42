concept tally { n: int = 0 }
object total: tally
fn bump() { set total.n += 1 }  # error: the main agent keeps it
agent a { action go { on started; effect { bump() } } }
