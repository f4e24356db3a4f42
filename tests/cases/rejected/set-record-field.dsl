record cell { x: int }
fn f(@c: cell) { set @c.x = 1 }  # error: a record is immutable
