# Section 8: how far `wait for` looks back.

concept panel { a: bool = false }
object p: panel
event ping { n: int }
plan look-out { steps { wait 1s; { { wait for ping(n: @n); print "{now} {@n}" } } } }
plan from-adoption { steps { wait for ping(n: @n); print @n } }
test "wait for looks back at most to adoption" {
  emit ping(n: 1)
  start from-adoption
  emit ping(n: 2)
  expect printed "2"
}
test "wait for looks back out of its blocks" {
  start look-out
  emit ping(n: 1)
  run
  expect printed "1s 1"
}
plan out-of-order { steps { wait 1s; wait for ping(n: 2); wait for ping(n: @n); print @n } }
test "an earlier wait for does not shorten the look back" {
  start out-of-order
  emit ping(n: 1); emit ping(n: 2)
  run
  expect printed "1"
}
plan own-event { steps { emit ping(n: 3); wait for @e: ping; print @e.n } }
test "wait for sees what its own plan emitted" {
  start own-event
  expect printed "3"
}
plan branch-back { steps { wait 1s; wait for ping(n: 1); all { { wait for ping(n: @n); print "l{@n}" }; { wait for ping(n: @n); print "r{@n}" } } } }
test "branches do not take what their trunk took" {
  start branch-back
  emit ping(n: 1); emit ping(n: 2)
  run
  expect printed "l2", "r2"
}
plan while-loop { steps { while true { try { wait for ping(n: @n) within 1h; print @n } else { return }; wait 1s; wait 1s } } }
test "in a while loop, wait for looks on from its last event" {
  start while-loop
  emit ping(n: 1); emit ping(n: 2); emit ping(n: 3)
  run
  expect printed "1", "2", "3"
}
plan deadline-event { steps { wait for ping within 2s; print "in time" } }
test "an event at the deadline is in time" {
  start deadline-event
  emit ping(n: 1) after 2s
  run
  expect printed "in time"
}
plan asleep { steps { { wait for ping(n: @n); print @n } needs not p.a } }
test "a suspended wait for loses no event" {
  start asleep
  set p.a = true
  emit ping(n: 1)
  expect printed nothing
  set p.a = false
  expect printed "1"
}
