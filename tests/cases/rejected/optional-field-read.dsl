concept node { next: node?, n: int }
fn f(@a: node) -> int = @a.next.n  # error: `next` must be unwrapped
