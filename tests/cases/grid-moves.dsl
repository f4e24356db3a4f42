# The moves of `std/grid`.
use std/grid

agent room is grid-world {
  concept pillar is thing { kind: text = "pillar", solid: bool = true }
  object column: pillar(at: cell(x: 4, y: 1))
  action hand-parcel to @who: inhabitant {
    effect { if body(who: @who, at: @at) { add thing(at: @at, kind: "parcel", holder: @who) } }
  }
}

agent walker is inhabitant {
  name: text
  ways: [direction] = []
  plan go {
    on started
    steps {
      for @way in self.ways {
        try { do walk @way; tell("{me.at.x},{me.at.y}") } else @why { tell(@why) }
      }
    }
  }
  fn tell(@what: text) { emit outcome(line: "{now} {self.name} {@what}") to main }
  plan dither {
    steps {
      all {
        try { do walk east } else @why { print @why }
        { wait 200ms; do walk south }
      }
    }
  }
  plan fetch { steps { do hand-parcel to (self) by hall; do walk east } }
  plan try-entry at @at: cell { steps { try { do enter at @at } else @why { print @why } } }
  plan try-move to @to: cell { steps { try { do move to @to } else @why { print @why } } }
}

event outcome { line: text }
concept note { line: text }
action keep { on outcome(line: @line); effect { add note(line: @line) } }
fn noted(@lines: [text]) -> bool = count(note()) == len(@lines) and not (@line in @lines and not note(line: @line))

object hall: room(map: terrain(rows: [".....", ".....", "..T.."]))

fn at(@x: int, @y: int) -> cell = cell(x: @x, y: @y)
fn put(@name: text, @x: int, @y: int, @ways: [direction]) -> walker {
  return add walker(world: hall, name: @name, home: at(@x, @y), ways: @ways)
}

test "walls, the edge and solid things bounce, and then the world rests" {
  put("a", 3, 2, [west, south, north, east])
  run
  expect noted(["1s a wall", "2s a wall", "3s a 3,1", "4s a obstacle"])
  expect now == 4s
}

test "rivals for a square bounce, and so does the queue behind one" {
  put("d", 0, 1, [north])
  put("c", 0, 0, [east])
  put("a", 1, 0, [east])
  put("b", 3, 0, [west])
  run
  expect noted(["1s d occupied", "1s c occupied", "1s a contested", "1s b contested"])
}

test "a swap bounces, and so does a move into one who stays" {
  put("a", 0, 0, [east])
  put("b", 1, 0, [west])
  put("c", 3, 0, [east])
  put("d", 4, 0, [])
  run
  expect noted(["1s a swap", "1s b swap", "1s c occupied"])
}

test "bodies follow each other round a ring" {
  put("a", 0, 0, [east])
  put("b", 1, 0, [south])
  put("c", 1, 1, [west])
  put("d", 0, 1, [north])
  run
  expect noted(["1s a 1,0", "1s b 1,1", "1s c 0,1", "1s d 0,0"])
}

test "one who bounces off a wall stops its follower" {
  put("a", 2, 0, [south])
  put("b", 2, 1, [south])
  run
  expect noted(["1s a occupied", "1s b wall"])
}

test "a move in mid-tick ends with that tick, and one at its very end with the next" {
  put("a", 0, 0, [east])
  run for 400ms
  put("b", 0, 1, [east])
  run to 1s
  put("c", 0, 2, [east])
  run
  expect noted(["1s a 1,0", "1s b 1,1", "2s c 1,2"])
}

test "the later move of a tick counts" {
  let @a = put("a", 0, 0, [])
  agent @a
  start dither
  run
  expect printed "superseded"
  expect me.at == at(0, 1) and me.facing == south
}

test "a watchful body is told who comes and goes, and another only when it looks" {
  let @keen = add walker(world: hall, name: "k", home: at(0, 0), heading: east, sight: sight(ahead: 2), watchful: true)
  let @dull = add walker(world: hall, name: "d", home: at(1, 1), sight: all-around(1))
  run
  let @passer = put("p", 3, 0, [west, south])
  run for 1500ms
  agent @keen
  expect [@it.who for @it in me.seen] == [@passer] and me.seen[0].facing == west
  agent @dull
  expect len(me.seen) == 1
  start look
  run
  expect me.seen[1].at == at(2, 0)
  agent @keen
  expect me.seen == []
}

test "what a body holds goes along, and leaves with it" {
  let @a = put("a", 0, 0, [])
  agent @a
  start fetch
  run
  expect [@it.at for @it in me.seen and @it.holder == @a] == [at(1, 0)]
  start leave
  run
  agent hall
  expect count(thing()) == 1
}

test "an absent agent cannot move, nor enter on another" {
  put("a", 0, 0, [])
  let @late = add walker(world: hall, name: "b", home: at(0, 0), absent: true)
  agent @late
  start try-move to (at(1, 0))
  run
  start try-entry at (at(0, 0))
  run
  start try-entry at (at(3, 0))
  run
  start try-move to (at(1, 0))
  run
  expect printed "absent", "taken", "too far"
  expect me.at == at(3, 0)
}
