# Declarations hide the built-in functions.
fn count(@n: int) -> int = @n
concept sum { n: int }
record max { n: int }
fn exists(@n: int) -> int = @n
action begin { on started; effect { print count(5); print (add sum(n: 6)).n; print max(n: 7).n; print exists(8) } }
