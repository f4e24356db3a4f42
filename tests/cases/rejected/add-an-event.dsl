event ping { n: int }
fn f() { add ping(n: 1) }  # error: an event is emitted
