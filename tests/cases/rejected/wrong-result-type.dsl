action a -> int { effect { return "x" } }  # error: the result is an int
