# An `is` in a `when` narrows for the other clauses.
concept pet
concept cat is pet { l: int = 9 }
object t: cat
action a { when @x: pet and @x is cat; priority @x.l; effect { print @x.l } }
