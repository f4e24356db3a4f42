fn f() -> bool = 1 in [1] == true  # error: comparisons do not chain
