# Section 6: triggers, inherited clauses and timers.

concept flag { up: bool = false, delay: time = 2s, n: int = 1 }
object f: flag
concept tank { key id: int, level: int = 0, note: int = 0, made: time = now }
action full { on changed tank(id: @id, level: 9); effect { print "full {@id}" } }
event mark { n: int }
action marked { on mark(n: @n); effect { print "{now} mark {@n}" } }
test "on changed goes by the values after the change, and keeps its trigger" {
  let @t = add tank(id: 1, level: 9)
  set @t.note = 1
  expect impossible full
  set @t.level = 1
  expect impossible full
  add tank(id: 1, level: 9)
  set @t.level = 2
  set @t.level = 9
  run
  expect printed "full 1", "full 1"
}
test "removal withdraws on changed" {
  let @t = add tank(id: 1)
  set @t.level = 9
  remove @t
  expect impossible full
}
test "defaults are evaluated at each add" {
  add tank(id: 1)
  run for 2s
  add tank(id: 2); add tank(id: 1)
  print [@t for tank(made: @t)]
  expect printed "[0s, 2s]"
}
concept cell { key id: int, v: int = 0 }
action born { on added cell(id: @id, v: @v); effect { print "born {@id} {@v}" } }
action gone { on removed @c: cell(v: @v); effect { print "gone {@c.id} {@v}" } }
action moved { on changed cell(id: @id); effect { print "moved {@id}" } }
fn replace(@c: cell) { set @c.v = 7; remove @c; add cell(id: @c.id, v: 8) }
fn mixed() { emit mark(n: 1); emit mark(n: 2) }
test "removing and adding a key in one commit is a removal and an addition" {
  let @c = add cell(id: 1)
  run
  replace(@c)
  run
  expect printed "born 1 0", "gone 1 7", "born 1 8"
}
test "adding an existing key with the same values triggers nothing" {
  add cell(id: 1, v: 1); add cell(id: 1, v: 1); add cell(id: 1)
  run
  expect printed "born 1 1"
}
event a
event b
action either { on a; after 1s; priority 5 }
action replaced is either { on b; after 3s; effect { print "{now} replaced" } }
action kept is either { effect { print "{now} kept" } }
test "on and after replace the inherited ones" {
  emit a; emit b
  run
  expect printed "1s kept", "3s replaced"
}
event c
action delayed { on c; after f.delay; effect { print "{now} delayed" } }
test "after is evaluated once, and a negative duration counts as 0s" {
  emit c
  set f.delay = 0s - 5s
  emit c
  emit mark(n: 1) after f.delay
  run
  expect printed "0s delayed", "0s mark 1", "2s delayed"
}
event d
action both { on d; after 2s; expires 2s; effect { print "never" } }
test "expiries come before the other timers of their time" {
  emit d
  run
  expect printed nothing
}
event e
action quick { on e; expires 1h; effect { print "quick" } }
event g
action dropped { on g; when not f.up; after 1h; effect { print "never" } }
plan brief { steps { wait 1s within 1h; race { wait 1s; wait 1h }; wait 1s lasting 1h } }
test "a timer goes with its owner and does not move the clock" {
  emit e; emit g
  let @t = add tank(id: 1) lasting 1h
  remove @t
  set f.up = true
  start brief
  run
  expect now == 3s
}
test "a plain add leaves the lasting alone" {
  add cell(id: 1) lasting 2s
  run for 1s
  add cell(id: 1)
  run
  expect now == 2s and not cell()
}
test "the search for until starts again from the oldest after each removal" {
  add cell(id: 3); add cell(id: 2); add cell(id: 1)
  add cell(id: 1) until f.up
  add cell(id: 2) until f.up
  add cell(id: 3) until not cell(id: 2)
  run
  expect printed "born 3 0", "born 2 0", "born 1 0"
  set f.up = true
  run
  expect printed "gone 2 0", "gone 3 0", "gone 1 0"
}
test "an until keeps the variables of its add" {
  for @n in [2, 3] { add tank(id: @n) until f.n >= @n }
  set f.n = 2
  expect tank(id: 3) and not tank(id: 2)
}
event h
concept seat { n: int }
action seat-each { on h; when seat(n: @n); effect { print "seat {@n}" } }
test "a later object gives an earlier event no binding, and a removed one withdraws its own" {
  let @s = add seat(n: 1)
  add seat(n: 2)
  emit h
  add seat(n: 3)
  remove @s
  run
  expect printed "seat 2"
}
event low
event high
action reflex-low { on low; immediate; priority -5; effect { print "low" } }
action reflex-high { on high; immediate; priority -1; effect { print "high" } }
test "immediate actions come first, by rating among themselves" {
  emit mark(n: 1); emit low; emit high
  expect next reflex-high rated -1
  run
  expect printed "high", "low", "0s mark 1"
}
event top { n: int = 1 }
event west is top
event east is top
event bottom is west, east
action on-top { on @t: top; effect { print "top {@t.n}" } }
test "an event reaches an ancestor once, by however many paths" {
  emit bottom(n: 4)
  run
  expect printed "top 4"
}
event undo
action undone { on undo; effect { add cell(id: 5) lasting 1h; emit mark(n: 1) after 1h; remove f; start brief; halt; fail "no" } }
test "fail undoes timers, removals, starts and halt" {
  emit undo; emit mark(n: 2)
  run
  expect printed "0s mark 2"
  expect now == 0s and flag() and not cell() and not decision()
}
event i
action rated-live { on i; priority f.n + now / 1s; needs f.up; effect { } }
test "a priority follows the blackboard and the clock, and run for always moves the clock" {
  emit i
  set f.n = 10
  run for 5s
  expect possible rated-live rated 15
  step
  expect now == 5s
}
output event shout
test "expect printed does not see output events" {
  emit shout
  run
  expect printed nothing
}
test "run for 0s executes what is possible now" {
  emit mark(n: 1); emit mark(n: 2) after 1ms
  run for 0s
  expect printed "0s mark 1"
}
event j { n: int }
action round-off @n: int { on j(n: @n); priority 1 + @n * 0.0001; effect { print @n } }
test "priorities are rounded to thousandths before they are compared" {
  emit j(n: 1); emit j(n: 4); emit j(n: 7)
  expect next round-off 7 rated 1.001
  run
  expect printed "7", "1", "4"
}
