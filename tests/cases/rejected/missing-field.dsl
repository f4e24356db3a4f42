concept box { n: int }
object b: box  # error: `n` has no default
