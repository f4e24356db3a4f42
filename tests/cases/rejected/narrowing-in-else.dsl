concept pet
concept cat is pet { lives: int }
fn f(@p: pet) -> int = if @p is cat then 0 else @p.lives  # error: `is` does not guard the `else`
