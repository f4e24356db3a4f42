# Three porters carry parcels between two rooms, and get in each other's way at the door.
# Watch them with `opportune run examples/grid-world/main.dsl --report run.html`, or type `draw` in the REPL.

use std/grid
use std/math

# The world inherits the map, the bodies and the rules of collision, and adds parcels.
agent post-office is grid-world {
  # A `thing` is seen by the inhabitants and drawn in the pictures.
  concept parcel is thing { kind: text = "parcel", delivered: bool = false }
  object letter: parcel(at: cell(x: 10, y: 1), colour: "red")
  object book: parcel(at: cell(x: 2, y: 5), colour: "blue")
  object hat: parcel(at: cell(x: 11, y: 5), colour: "green")

  action load @who: inhabitant {
    effect {
      if body(who: @who, at: @at) and @parcel: parcel(at: @at, holder: none) {
        set @parcel.holder = @who
      } else {
        fail "there is no parcel here"
      }
    }
  }

  action unload @who: inhabitant {
    effect {
      for @parcel: parcel(holder: @who) {
        set @parcel.holder = none
        set @parcel.delivered = true
        print "{now}: {@who} delivers the {@parcel} to {mark-at(self.map, @parcel.at)}"
      }
    }
  }

  action note-bump {
    on bounced(who: @who, reason: @reason, other: @other)
    effect { print "{now}: {@who} bumps into {@other} ({@reason})" }
  }
}

agent porter is inhabitant {
  pickup: cell
  counter: text
  sight: sight = all-around(1)

  plan errand-run {
    on started
    steps {
      do travel to (self.pickup)
      do load (self) by office
      do travel to (marked(office.map, self.counter)[0])
      do unload (self) by office
      do move to (neighbours(office.map, me.at)[0])
    }
  }

  # It plans each step anew, round the bodies that it sees.
  plan travel to @goal: cell {
    steps {
      while me.at != @goal {
        let @bodies = [@it.at for @it in me.seen and @it.who != none]
        if let @path = shortest-path(office.map, me.at, @goal, @bodies) {
          try { do move to (@path[1]) } else { if chance(0.5) { do stay } }
        } else {
          # Someone is in the door. Two who both stood still would wait for ever, so it steps aside at random.
          try { do move to (pick(neighbours(office.map, me.at))) } else { }
        }
      }
    }
  }
}

object office: post-office(
  map: terrain(rows: [
    "@@@@@@@@@@@@@",
    "@A....@.....@",
    "@.....@.....@",
    "@..........B@",
    "@.....@.....@",
    "@C....@.....@",
    "@@@@@@@@@@@@@"
  ])
)
object ann: porter(world: office, home: cell(x: 2, y: 2), colour: "red", pickup: cell(x: 10, y: 1), counter: "A")
object bob: porter(world: office, home: cell(x: 10, y: 4), colour: "blue", pickup: cell(x: 2, y: 5), counter: "B")
object cal: porter(world: office, home: cell(x: 1, y: 4), colour: "green", pickup: cell(x: 11, y: 5), counter: "C")

test "each parcel reaches its counter" {
  run
  agent office
  expect [mark-at(self.map, @at) for parcel(at: @at, delivered: true)] == ["A", "B", "C"]
}

test "two who make for the door together bounce, and so does the one behind" {
  run for 5s
  expect printed "5s: cal bumps into ann (occupied)",
    "5s: ann bumps into bob (contested)",
    "5s: bob bumps into ann (contested)"
}
