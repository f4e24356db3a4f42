# One trial: robots on a floor, until all have come to rest. Only the world's own record is used to judge their moves.
use std/coordination-grid

## Where a robot starts and where it wants to go. It joins `late` after the others, and breaks down at `fails`.
record errand { from: cell, to: cell, priority: int = 0, transferable: bool = false, late: time = 0s, fails: time? }

## How the robots are set up. Without `talk` they just walk their shortest paths.
record method {
  talk: bool = true
  level: level?
  dimension: dimension?
  pace: int = 50
  candid: bool = false
  prospect: number = 0.3
}

## What became of the goal of the robot with this index.
record fate { robot: int, outcome: text, reason: text }

## A move that the world carried out.
record stride { robot: int, tick: int, to: cell }

## Times are in ticks. `planning` ends when the robots first set off, and `acting` runs from the first move to the last.
record result {
  ended: bool
  planning: int
  acting: int
  done: int
  bounces: int
  last-bounce: int
  rounds: int
  messages: int
  probes: int
  behaviours: int
  comparisons: int
  fates: [fate]
  strides: [stride]
}

event world-saw { who: agent, to: cell, bounced: bool }

agent floor-plan is grid-world {
  watcher: agent
  action tell-move {
    on moved(who: @who, to: @to)
    immediate
    effect { emit world-saw(who: @who, to: @to, bounced: false) to self.watcher }
  }
  action tell-bounce {
    on bounced(who: @who, to: @to)
    immediate
    effect { emit world-saw(who: @who, to: @to, bounced: true) to self.watcher }
  }
}

agent robot is grid-coordinator { }

## Tries each step of its shortest path until it succeeds.
agent loner is inhabitant {
  target: cell
  client: agent
  plan press-on {
    on started
    steps {
      emit set-off(course: []) to self.client
      for @next in shortest-path(self.world.map, self.home, self.target, []) ?? [] {
        while me.at != @next { try { do move to @next } else { } }
      }
      emit came-to-rest(rounds: 0, messages: 0, probes: 0, behaviours: 0, comparisons: 0) to self.client
    }
  }
}

concept logbook { began: time = 0s, set-off: time?, bounces: int = 0, last-bounce: int = 0, fates: [fate] = [] }
object book: logbook
concept entrant {
  key who: agent
  index: int
  resting: bool = false
  rounds: int = 0
  messages: int = 0
  probes: int = 0
  behaviours: int = 0
  comparisons: int = 0
}
concept footprint { stride: stride }

fn ticks-since-start(@time: time) -> int = round((@time - book.began) / 1s)

## The first errand has the highest authority. The trial is cut off after `@limit`.
plan trial on @map: terrain of @errands: [errand] with @method: method for @limit: time -> result {
  steps {
    set book.began = now
    let @world = add floor-plan(map: @map, watcher: self)
    {
      all for @index in range(0, len(@errands)) { do field @index with (@errands[@index]) on @world using @method }
      wait until not entrant(resting: false)
    } lasting @limit
    # Those that are still under way would write to the others, so all go at once.
    let @result = summed-up()
    for @entrant: entrant { remove @entrant.who; remove @entrant }
    for @print: footprint { remove @print }
    remove @world
    set book.set-off = none
    set book.bounces = 0
    set book.last-bounce = 0
    set book.fates = []
    return @result
  }
}

plan field @index: int with @errand: errand on @world: floor-plan using @method: method {
  steps {
    wait @errand.late
    let @goal = goal(where: region-of(@errand.to), priority: @errand.priority, transferable: @errand.transferable)
    let @who =
      if not @method.talk then add loner(world: @world, home: @errand.from, target: @errand.to, client: self) else
      add robot(
        world: @world, home: @errand.from, goals: [@goal], authority: -@index, client: self, founded: book.began,
        level: @method.level, dimension: @method.dimension, pace: @method.pace, candid: @method.candid,
        prospect: @method.prospect
      )
    let @entrant = add entrant(who: @who, index: @index)
    if let @fails = @errand.fails {
      wait @fails - @errand.late
      remove @who
      remove @entrant
    }
  }
}

fn summed-up() -> result {
  let @strides = [@stride for footprint(stride: @stride)]
  let @done = max(@stride.tick for @stride in @strides) ?? 0
  return result(
    ended: not entrant(resting: false), planning: ticks-since-start(book.set-off ?? now),
    acting: @done - (min(@stride.tick - 1 for @stride in @strides) ?? 0), done: @done,
    bounces: book.bounces, last-bounce: book.last-bounce, rounds: max(@n for entrant(rounds: @n)) ?? 0,
    messages: sum(@n for entrant(messages: @n)), probes: sum(@n for entrant(probes: @n)),
    behaviours: sum(@n for entrant(behaviours: @n)),
    comparisons: sum(@n for entrant(comparisons: @n)), fates: book.fates, strides: @strides
  )
}

action note-sighting {
  on world-saw(who: @who, to: @to, bounced: @bounced)
  effect {
    if @bounced {
      set book.bounces += 1
      set book.last-bounce = ticks-since-start(now)
    } else if entrant(who: @who, index: @index) {
      add footprint(stride: stride(robot: @index, tick: ticks-since-start(now), to: @to))
    }
  }
}

action note-set-off {
  on set-off(sender: @who)
  when @entrant: entrant(who: @who)
  effect { set book.set-off = book.set-off ?? now; set @entrant.resting = false }
}

action note-fate {
  on goal-settled(sender: @who, outcome: @outcome, reason: @reason)
  when entrant(who: @who, index: @index)
  effect { set book.fates += [fate(robot: @index, outcome: "{@outcome}", reason: @reason)] }
}

action note-rest {
  on came-to-rest(
    sender: @who, rounds: @rounds, messages: @messages, probes: @probes, behaviours: @behaviours,
    comparisons: @comparisons
  )
  when entrant(who: @who, index: @index)
  effect {
    add entrant(
      who: @who, index: @index, resting: true, rounds: @rounds, messages: @messages, probes: @probes,
      behaviours: @behaviours, comparisons: @comparisons
    )
  }
}
