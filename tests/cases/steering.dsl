# The commands that take a test's run off its own course.

event bell { n: int }
action answer @n: int { on bell(n: @n); priority @n; effect { print "{@n} at {now}" } }

test "run to stops before the choice that run for makes" {
  emit bell(n: 1) after 1s
  emit bell(n: 2) after 2s
  run to 2s
  expect printed "1 at 1s"
  expect now == 2s
  expect next answer 2
  run for 0s
  expect printed "2 at 2s"
}

test "run to moves an idle clock, but never back" {
  run to 5s
  run to 3s
  expect now == 5s
}

test "choose runs an action of lower rank" {
  emit bell(n: 1)
  emit bell(n: 2)
  choose 2
  run
  expect printed "1 at 0s", "2 at 0s"
}
