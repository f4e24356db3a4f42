# A standing condition may look for a value that nothing holds, and that is therefore freed and made anew.
use std/math

record spot { x: int }

# Any agent but the main one collects its garbage early.
agent watcher {
  concept mark { at: spot?, name: text? }
  concept ballast { numbers: [int] = [], spots: [spot] = [], names: [text] = [] }
  object first: floor(n: 1)
  action see-spot { when floor(n: @n); needs mark(at: spot(x: @n)); effect { print "spot" } }
  action see-name { when floor(n: @n); needs mark(name: "n{@n}"); effect { print "name" } }
  plan go {
    on started
    steps {
      for @i in range(0, 5) { add ballast(numbers: range(0, 1000 + @i)); wait 1s }
      add ballast(spots: [spot(x: @x) for @x in range(2, 50)], names: ["{@x}" for @x in range(2, 50)])
      add mark(at: spot(x: first.n), name: "n{first.n}")
    }
  }
}
concept floor { n: int }

test "a record or a text wakes its watcher after a collection" {
  add watcher()
  run
  expect printed "spot", "name"
}

test "a name of the program does not hide a built-in function from a standard module" {
  let @drawn = random-int(3, 4)
  expect @drawn == 3
}
