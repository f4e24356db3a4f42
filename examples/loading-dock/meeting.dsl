# A head-on meeting in a shelf corridor, for the tests.
use "model.dsl"

## Appears at `from`, and drives to its parking place.
agent visitor is route-planner {
  from: cell
  absent: bool = true
  plan appear { on started; steps { do enter at (self.from) } }
}
agent negotiating-visitor is full-forklift, visitor { absent: bool = true }

## States its position, and then says no more.
agent mute-visitor is visitor {
  action reply-once {
    on invite(dialogue: @dialogue, sender: @opener)
    effect { emit inform(dialogue: @dialogue, facts: [term-of("route", route-to(self.home) ?? [])]) to @opener }
  }
  action ignore { on propose; effect { } }
}

fn meet(@manner: text) -> [forklift] {
  let @world = add dock(stock: [])
  let @eastbound = add negotiating-visitor(
    world: @world, talkative: true, from: cell(x: 1, y: 3), heading: east, home: cell(x: 9, y: 3)
  )
  let @from = cell(x: 6, y: 3)
  let @home = cell(x: 0, y: 4)
  if @manner == "mute" {
    return [@eastbound, add mute-visitor(world: @world, from: @from, heading: west, home: @home)]
  }
  return [@eastbound, add negotiating-visitor(world: @world, from: @from, heading: west, home: @home,
    obliging: @manner == "obliging", talkative: @manner == "obliging")]
}
