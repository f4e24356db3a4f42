# Section 3: an int that has widened computes as a number.

concept box { o: int? = 4_000_000_000 }
object b: box
event ping { n: int }
action square @x: number { on ping(n: @x); effect { print @x * @x } }
fn first-squared(@l: [number]) -> number = @l[0] * @l[0]

test "in joined lists" {
  let @l = [4_000_000_000] + [0.5]
  expect @l[0] * @l[0] == 1.6e19
}
test "on the left of ??" {
  let @x = b.o ?? 0.5
  expect @x * @x == 1.6e19
}
test "in a list that is passed on" {
  let @l = [4_000_000_000]
  expect first-squared(@l) == 1.6e19
}
test "in a parameter that a pattern binds" {
  emit ping(n: 4_000_000_000)
  run
  expect printed "16000000000000000000"
}
