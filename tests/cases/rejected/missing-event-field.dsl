event ping { n: int }
fn f() { emit ping }  # error: `n` has no default
