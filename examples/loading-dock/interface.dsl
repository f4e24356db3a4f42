# A forklift's world interface: five primitives, one square of sight, and what it believes of the bays.
use std/interrap
use std/math
use "site.dsl"

agent forklift is world-interface, inhabitant {
  ## Which truck it loads, if there are several.
  berth: int = 0
  sight: sight = sight(ahead: 1)
  watchful: bool = true
  talkative: bool = false

  ## It knows the floor plan. Where the boxes and the other forklifts are, it must see or be told.
  concept known-rack { colour: text, bays: [bay] }
  action study-floor-plan {
    on started
    when let @dock = self.world and @dock is dock
    immediate
    effect {
      for @rack in @dock.shelves + [@dock.trucks[self.berth]] { add known-rack(colour: @rack.colour, bays: @rack.bays) }
    }
  }
  fn bays-of(@colour: text) -> [bay] = [@bay for known-rack(colour: @colour, bays: @bays) and @bay in @bays]

  ## What a bay held when it was last seen: the colour of a box, or none.
  concept content { key at: cell, box: text? }
  concept forklift-state {
    cargo: text?
    came-from: cell?
    # Who stands on the square ahead, and whether it faces this way.
    ahead: agent?
    head-on: bool = false
    steps: int = 0
    conflicts: int = 0
  }
  object state: forklift-state

  fn front() -> cell = beside(me.at, me.facing)
  fn ticks(@n: number) -> time = @n * self.world.tick
  fn say(@words: text) { if self.talkative { print "{now}\t{self} {@words}" } }

  action assess {
    on percept(seen: @seen)
    immediate
    effect {
      let @front = front()
      if @it in @seen and @it.who != none {
        if state.ahead != @it.who { set state.conflicts += 1 }
        set state.ahead = @it.who
        set state.head-on = @it.facing == turned(me.facing, 2)
      } else {
        set state.ahead = none
        set state.head-on = false
        if on-map(self.world.map, @front) and not is-open(self.world.map, @front) {
          add content(at: @front, box: best(@it.colour for @it in @seen and @it.at == @front by 0))
        }
      }
    }
  }

  action step is exertion { }

  plan walk-ahead is step {
    steps {
      set state.steps += 1
      let @from = me.at
      try {
        do move to (front())
        set state.came-from = @from
      } else {
        # Two that want one square both bounce, and neither sees the other. Chance lets one go first.
        if chance(0.5) { do stay }
      }
    }
  }

  plan turn-by @quarter: int is step { steps { set state.steps += 1; do turn to (turned(me.facing, @quarter)) } }

  plan get-box @colour: text is step {
    steps {
      set state.steps += 1
      if let @dock = self.world and @dock is dock {
        try { do lift @colour for (self) by @dock; set state.cargo = @colour } else { }
      }
      do stay
    }
  }

  plan put-box is step {
    steps {
      set state.steps += 1
      if let @dock = self.world and @dock is dock {
        try { do load-truck for (self) by @dock; set state.cargo = none } else { }
      }
      do stay
    }
  }

  fn turn-towards(@way: direction) { start turn-by (if turned(me.facing, -1) == @way then -1 else 1) }

  fn step-towards(@way: direction) { if me.facing == @way { start walk-ahead } else { turn-towards(@way) } }

  fn step-at-random() {
    let @choice = random-int(0, if state.ahead == none and is-open(self.world.map, front()) then 3 else 2)
    if @choice == 2 { start walk-ahead } else { start turn-by (2 * @choice - 1) }
  }

  ## The way to a square in the same row or column.
  fn bearing(@to: cell) -> direction =
    if @to.x > me.at.x then east else if @to.x < me.at.x then west else if @to.y > me.at.y then south else north

  fn is-barred(@to: cell) -> bool = state.ahead != none and @to != me.at and bearing(@to) == me.facing

  action advance to @to: cell is primitive { needs not is-barred(@to); effect { step-towards(bearing(@to)) } }
  action veer to @to: cell is primitive { effect { turn-towards(bearing(@to)) } }
  action stray is primitive { effect { step-at-random() } }
  action grasp @colour: text is primitive { effect { start get-box @colour } }
  action release is primitive { effect { start put-box } }
}
