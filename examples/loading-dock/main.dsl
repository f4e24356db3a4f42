# The loading dock of Müller and Pischel's InteRRaP: forklifts fetch boxes from the shelves and load a truck.
use "model.dsl"
use "meeting.dsl"

## Facts can change these, as in {"concept": "trial", "name": "dock", "type": 2, "forklifts": 9}.
concept trial {
  key name: text
  # 1 to 5 are the paper's types, and 0 is the forklift with all layers.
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
  return add full-forklift(world: @world, home: @home, talkative: @talks)
}

action open-dock {
  on started
  when settings.forklifts != 0
  effect {
    if not (settings.type in range(0, 6) and settings.forklifts in range(1, 11)) {
      grid-error("a trial has a `type` from 0 to 5, and at most 10 `forklifts`")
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
