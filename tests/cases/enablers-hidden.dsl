# A program's own `enablers` hides the built-in one.

action enablers { on started; effect { } }
plan own { steps { focus enablers times 1 } }
start own

test "the focus is on the action" {
  expect next enablers rated 100
}
