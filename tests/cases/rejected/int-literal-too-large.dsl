fn f() -> int = 9223372036854775808  # error: an int has 64 bits
