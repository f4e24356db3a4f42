concept pet
concept cat is pet { lives: int }
fn f(@p: pet) -> bool = @p is cat or @p.lives > 0  # error: `is` does not guard the other side of `or`
