# A standing condition may look for a value that nothing holds, and that is therefore freed and made anew.
use std/math

record spot { x: int }
concept mark { at: spot?, name: text? }
concept floor { n: int }
object first: floor(n: 1)

plan watch-spot { steps { wait until mark(at: spot(x: first.n)); print "spot" } }
plan watch-name { steps { wait until mark(name: "n{first.n}"); print "name" } }

test "a record or a text wakes its watcher after a collection" {
  start watch-spot
  start watch-name
  run
  let @ballast = add mark(name: "{range(0, 100_000)}")
  remove @ballast
  run
  add mark(at: spot(x: 7), name: "n{first.n + 6}")
  add mark(at: spot(x: 1), name: "n{first.n}")
  expect printed "spot", "name"
}

test "a name of the program does not hide a built-in function from a standard module" {
  let @drawn = random-int(3, 4)
  expect @drawn == 3
}
