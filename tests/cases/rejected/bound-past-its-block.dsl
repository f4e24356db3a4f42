event ping { n: int }
plan p { steps { { wait for ping(n: @n); print @n }; print @n } }  # error: `@n` is visible to the end of its block
