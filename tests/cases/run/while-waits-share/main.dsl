# Two `wait for` in one `while` take different events.
event ping { n: int }
plan main { steps { for @n in [1, 2, 3, 4] { emit ping(n: @n) }; while true { wait for ping(n: @a); wait for ping(n: @b); print "{@a} {@b}" } } }
start main
