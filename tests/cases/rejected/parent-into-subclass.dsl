concept pet
concept cat is pet
fn f(@p: pet) -> cat = @p  # error: a pet need not be a cat
