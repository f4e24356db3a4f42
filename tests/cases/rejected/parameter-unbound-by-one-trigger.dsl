event ping { n: int }
action a @n: int { on ping(n: @n); on started; effect { print @n } }  # error: `on started` does not bind `@n`
