# The loading dock of Müller and Pischel's InteRRaP: forklifts fetch boxes from the shelves and load a truck.
use "model.dsl"
use "meeting.dsl"

## Facts can change these, as in {"concept": "trial", "name": "dock", "type": 2, "forklifts": 9}.
concept trial {
  key name: text
  # 1 to 5 are the paper's types, 0 has all layers, and 6 asks but does not negotiate.
  type: int = 0
  forklifts: int = 4
  clustered: bool = true
  talkative: bool = true
}
object settings: trial(name: "dock")

## One box for each forklift: anywhere on the shelves, or all on one shelf.
fn random-stock() -> [crate] {
  let @shelves = dock-shelves()
  if settings.clustered { set @shelves = [pick(@shelves)] }
  let @free = [crate(at: @bay.at, colour: @rack.colour) for @rack in @shelves and @bay in @rack.bays]
  let @stock = [@free[0] for false]
  while len(@stock) < settings.forklifts {
    let @crate = pick([@crate for @crate in @free and not @crate in @stock])
    set @stock = @stock + [@crate]
  }
  return @stock
}

fn hire(@world: dock, @home: cell) -> forklift {
  let @talks = settings.talkative
  if settings.type == 1 {
    return add type-1(world: @world, home: @home, talkative: @talks, briefing: @world.stock)
  }
  if settings.type == 2 { return add type-2(world: @world, home: @home, talkative: @talks) }
  if settings.type == 3 { return add type-3(world: @world, home: @home, talkative: @talks) }
  if settings.type == 4 { return add type-4(world: @world, home: @home, talkative: @talks) }
  if settings.type == 5 { return add type-5(world: @world, home: @home, talkative: @talks) }
  if settings.type == 6 { return add informed-forklift(world: @world, home: @home, talkative: @talks) }
  return add full-forklift(world: @world, home: @home, talkative: @talks)
}

action open-dock {
  on started
  when settings.forklifts != 0
  effect {
    if not (settings.type in range(0, 7) and settings.forklifts in range(1, 11)) {
      grid-error("a trial has a `type` from 0 to 6, and at most 10 `forklifts`")
    }
    let @world = add dock(stock: random-stock())
    let @crew = [hire(@world, parking-place(@n)) for @n in range(0, settings.forklifts)]
    add dispatcher(crew: @crew, orders: [@crate.colour for @crate in @world.stock], tenders: settings.type == 0)
  }
}

test "a head-on meeting in a shelf corridor ends by a joint plan" {
  set settings.forklifts = 0
  let @pair = meet("obliging")
  let @eastbound = @pair[0]
  let @westbound = @pair[1]
  run
  expect printed "2s\tnegotiating-visitor#2 gives way", "12s\tnegotiating-visitor#2 goes on"
  agent @eastbound
  expect me.at == self.home
  agent @westbound
  expect me.at == self.home
}

test "if the partner refuses, chance resolves the meeting" {
  set settings.forklifts = 0
  let @pair = meet("stubborn")
  let @eastbound = @pair[0]
  let @westbound = @pair[1]
  run for 3s
  expect printed "2s\tnegotiating-visitor#2 gets no joint plan: refused: not now",
    "2s\tnegotiating-visitor#2 falls back on chance"
  run
  agent @eastbound
  expect me.at == self.home
  agent @westbound
  expect me.at == self.home
}

test "if the partner falls silent, chance resolves the meeting" {
  set settings.forklifts = 0
  let @pair = meet("mute")
  let @eastbound = @pair[0]
  let @westbound = @pair[1]
  run for 4s
  expect printed "4s\tnegotiating-visitor#2 gets no joint plan: silence",
    "4s\tnegotiating-visitor#2 falls back on chance"
  run
  agent @eastbound
  expect me.at == self.home
  agent @westbound
  expect me.at == self.home
}

test "nine forklifts with all layers load every box, and come to rest" {
  set settings.forklifts = 9
  run for 1000s
  let @world = [@dock for @dock: dock][0]
  let @last = [@forklift for @forklift: full-forklift][8]
  agent @world
  expect count(box(loaded: true)) == 9 and not (@body: body and @body.at != @body.who.home)
  agent @last
  expect not pattern() and not goal()
}

test "each of the paper's types loads its box" {
  set settings.forklifts = 0
  set settings.talkative = false
  let @world = add dock(stock: [crate(at: cell(x: @x, y: 8), colour: "blue") for @x in range(1, 6)])
  for @n in range(0, 5) { set settings.type = @n + 1; hire(@world, parking-place(@n)) }
  add dispatcher(crew: [@forklift for @forklift: forklift], orders: ["blue" for @_ in range(0, 5)], tenders: false)
  run
  agent @world
  expect count(box(loaded: true)) == 5
}

test "an order for a box that is not there is cancelled" {
  set settings.forklifts = 0
  let @world = add dock(stock: [])
  add dispatcher(crew: [hire(@world, parking-place(0))], orders: ["red"])
  run
  expect printed "96s\tdispatcher#3 cancels an order: no red box is left"
}

test "a box on the truck is not taken for the next order's" {
  set settings.forklifts = 0
  let @world = add dock(stock: [crate(at: cell(x: @x, y: 8), colour: "blue") for @x in [1, 2]])
  add dispatcher(crew: [hire(@world, parking-place(0))], orders: ["blue", "blue"], patience: 500ms)
  run for 200s
  agent @world
  expect count(box(loaded: true)) == 2
}
