# The dock with declared agents, which can be spread over processes. It runs in one process too.
use "model.dsl"

fn tick-length() -> time = 20ms

fn eight-boxes() -> [crate] = [
  crate(at: cell(x: 2, y: 7), colour: "blue"), crate(at: cell(x: 5, y: 8), colour: "blue"),
  crate(at: cell(x: 6, y: 7), colour: "blue"), crate(at: cell(x: 9, y: 7), colour: "yellow"),
  crate(at: cell(x: 12, y: 8), colour: "yellow"), crate(at: cell(x: 3, y: 5), colour: "yellow"),
  crate(at: cell(x: 8, y: 5), colour: "red"), crate(at: cell(x: 11, y: 5), colour: "red")
]

agent dock-forklift is full-forklift {
  world: grid-world = yard
  patience: time = 15 * tick-length()
  phase-limit: time = 60 * tick-length()
}

object yard: dock(stock: eight-boxes(), tick: tick-length())
object f1: dock-forklift(home: parking-place(0))
object f2: dock-forklift(home: parking-place(1))
object f3: dock-forklift(home: parking-place(2))
object f4: dock-forklift(home: parking-place(3))
object office: dispatcher(
  crew: [f1, f2, f3, f4], orders: [@crate.colour for @crate in eight-boxes()], patience: 15 * tick-length()
)

test "each box is loaded once" {
  run
  agent yard
  expect count(box(loaded: true)) == 8 and count(box()) == 8
}
