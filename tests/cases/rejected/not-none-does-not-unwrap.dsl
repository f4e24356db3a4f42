fn f(@a: int?) -> int = if @a != none then @a + 1 else 0  # error: only `??` and `let` unwrap
