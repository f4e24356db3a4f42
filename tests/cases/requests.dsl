# Section 8: corners of `do`.

action pick @n: int { on request; when @n in [1, @n]; effect { print @n } }
plan choose { steps { do pick 0 } }

test "a when that reads a requested parameter does not bind it again" {
  start choose
  run
  expect printed "0"
}

action goal { on request }
plan first is goal { steps { wait 5s }; finally { print "first over" } }
plan second is goal { steps { print "second" } }
plan boss { steps { wait 1s; focus second lasting 2s } }
plan main { steps { do goal reconsider 0 } }
plan late { steps { wait 1s; print "late" } }

test "reconsider acts in the round in which an earlier root changes the ratings" {
  start boss; start main; start late
  run
  expect printed "first over", "late", "second"
}
