fn less(@n: int) -> int = @n-1  # error: `@n-1` is one name
