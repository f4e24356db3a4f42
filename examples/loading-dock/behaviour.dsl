# The behaviour layer: a forklift's patterns of behaviour, by level, and its routines.
use std/negotiation
use "interface.dsl"

## The paper's measures, from the start until a forklift has delivered a box, and until it has parked.
output event tally { forklift: text, parked: bool, steps: int, conflicts: int, at: time }

agent reactive-forklift is forklift, behaviour-layer, contractor {
  ## To face a box of this colour or, for the colour "truck", a free bay of the truck.
  concept quest is goal { colour: text }
  concept destination is goal { at: cell }
  ## To get past another forklift.
  concept blockage is goal { other: agent, at: cell }

  ## A square to keep off for a while.
  concept obstacle { key at: cell }
  # `upsets` counts what makes a route out of date, and `tries` the blockages in a row at one square or with one forklift.
  concept composure { upsets: int = 0, tries: int = 0, stuck-at: cell?, stuck-with: agent?, bound-for: cell? }
  object nerves: composure

  fn wanted(@colour: text) -> text? = if @colour == "truck" then none else @colour
  fn is-found(@colour: text) -> bool =
    content(at: front(), box: wanted(@colour)) and
    exists(@bay in bays-of(@colour) and @bay.at == front())
  fn shun(@at: cell) { add obstacle(at: @at) lasting ticks(12) }
  fn report(@parked: bool) {
    emit tally(forklift: "{self}", parked: @parked, steps: state.steps, conflicts: state.conflicts, at: now)
  }

  # ---- Physical ----

  plan resolve-blocking is physical, inhibiting {
    when drive(to: @to) and is-barred(@to) and not exertion() and not inhibiting()
    steps {
      set nerves.tries = if nerves.stuck-at == me.at or nerves.stuck-with == state.ahead then nerves.tries + 1 else 0
      set nerves.stuck-at = me.at
      set nerves.stuck-with = state.ahead
      # Two that react alike could mirror each other for ever.
      if nerves.tries > 0 and chance(0.3) { wait ticks(1.5) until state.ahead == none }
      if let @other = state.ahead { do pursue (add blockage(other: @other, at: front())) }
    }
    finally { set nerves.upsets += 1 }
  }

  plan queue @goal: blockage is by-behaviour {
    when not state.head-on
    priority 50
    fail when state.head-on
    steps { wait until state.ahead != @goal.other within ticks(3.5) }
  }

  ## On open floor, a step to the side is enough.
  action dodge @goal: blockage via @side: cell is by-behaviour {
    when nerves.tries < 3 and @quarter in [-1, 1] and let @way = turned(me.facing, @quarter)
    when @side in [beside(me.at, @way)] and is-open(self.world.map, @side) and not obstacle(at: @side)
    when is-open(self.world.map, beside(@goal.at, @way)) and not dodged(goal: @goal)
  }
  concept dodged { key goal: blockage }
  plan dodge-anywhere @goal via @side is dodge { steps { do sidestep @goal via @side } }
  plan dodge-onwards @goal via @side is dodge {
    when destination(at: @end) and manhattan(@side, @end) < manhattan(me.at, @end)
    priority 10
    steps { do sidestep @goal via @side }
  }
  plan sidestep @goal: blockage via @side: cell {
    steps {
      add dodged(goal: @goal) until not @goal: blockage
      shun(@goal.at)
      do drive to @side fail when is-barred(@side)
    }
  }

  ## Chance breaks the symmetry: it stands its ground, or it backs off, and further each time.
  plan muddle-through @goal: blockage is by-fallback {
    steps {
      say("falls back on chance")
      if chance(0.5) {
        wait ticks(random-int(2, 6)) until state.ahead == none
      } else {
        shun(@goal.at)
        for @_ in range(0, random-int(1, 3 + nerves.tries)) { do stray }
        wait until not exertion()
      }
    }
  }

  # ---- Task-oriented ----

  action quote @task is estimate {
    when not transport()
    effect { return min(manhattan(me.at, @bay.from) for @bay in bays-of(@task.words[0])) ?? 0 }
  }

  plan transport @task is fulfil, task-oriented {
    when not transport()
    steps {
      let @colour = @task.words[0]
      while state.cargo == none {
        try { do find @colour } else { fail "no {@colour} box is left" }
        do grasp @colour
        wait until not exertion()
      }
      say("has a {@colour} box")
      while state.cargo != none {
        try { do find "truck" } else { fail "the truck is full" }
        do release
        wait until not exertion()
      }
      report(false)
      return []
    }
  }

  plan park is task-oriented {
    when me.at != self.home and not transport()
    until transport()
    steps { while me.at != self.home { do head-for (self.home) }; report(true) }
  }

  # ---- Routines ----

  plan find @colour: text {
    until is-found(@colour) and not exertion()
    steps { do pursue (add quest(colour: @colour)) }
  }

  ## Ends on arrival, or when it has to think again.
  plan head-for @at: cell {
    steps {
      let @upsets = nerves.upsets
      set nerves.bound-for = @at
      do pursue (add destination(at: @at)) until (me.at == @at and not exertion()) or nerves.upsets != @upsets
    }
  }

  ## Straight to a square in the same row or column.
  plan drive to @to: cell { until me.at == @to; steps { while true { do advance to @to } } }
  plan face @at: cell { until front() == @at; steps { while true { do veer to @at } } }

  plan drive-as-told @act is activate { when @act.name == "drive"; steps { do drive to (cells-in(@act)[0]) } }

  ## Weighted randomness: three times in four, a step to the neighbour that is nearest to the goal, but not back.
  action lean to @to: cell is primitive {
    effect {
      let @next =
        best(@next for @next in neighbours(self.world.map, me.at) and (@next != state.came-from or @next == @to)
          by -manhattan(@next, @to) + (if @next == front() then 0.5 else 0)) ?? me.at
      if chance(0.75) and not is-barred(@next) { step-towards(bearing(@next)) } else { step-at-random() }
    }
  }
  plan roam @goal: destination is by-fallback { steps { while true { do lean to (@goal.at) } } }
}

fn term-of(@name: text, @cells: [cell]) -> term =
  term(name: @name, values: [@n for @cell in @cells and @n in [@cell.x, @cell.y]])
fn cells-in(@term: term) -> [cell] =
  [cell(x: @term.values[2 * @i], y: @term.values[2 * @i + 1]) for @i in range(0, div(len(@term.values), 2))]
