# A grid world and its inhabitants, as parents for your own agents.
use std/grid-maps

# ---- Perception ----

## A range of perception: a rectangle around a body, which turns with it. Walls hide nothing.
record sight { ahead: int = 0, behind: int = 0, aside: int = 0 }

## A square range, the same in all directions.
fn all-around(@range: int) -> sight = sight(ahead: @range, behind: @range, aside: @range)

## The squares of the map that are in sight, row by row.
fn in-sight(@map: terrain, @at: cell, @facing: direction, @sight: sight) -> [cell] {
  let @xs = span-in-sight(@at.x, @facing.dx, @sight, map-width(@map))
  return [cell(x: @x, y: @y) for @y in span-in-sight(@at.y, @facing.dy, @sight, map-height(@map)) and @x in @xs]
}

private fn span-in-sight(@at: int, @way: int, @sight: sight, @size: int) -> [int] {
  let @less = if @way == 0 then @sight.aside else if @way < 0 then @sight.ahead else @sight.behind
  let @more = if @way == 0 then @sight.aside else if @way < 0 then @sight.behind else @sight.ahead
  return range(max(0, @at - @less), min(@size, @at + @more + 1))
}

## A thing as it is seen. `who` and `facing` are those of a body.
record sighting { at: cell, kind: text, label: text, colour: text, holder: agent?, who: agent?, facing: direction? }

## From the world to an inhabitant: where it is, what it sees, and why its move bounced if it did.
## `ticket` is that of the request that it answers, or 0.
event percept { at: cell, facing: direction, seen: [sighting], bounce: text?, ticket: int }

# ---- Requests, which the inhabitant's plans send ----

private event grid-request { sender: inhabitant, ticket: int }
private event entry-request is grid-request { at: cell, facing: direction }
private event move-request is grid-request { to: cell?, facing: direction? }
private event look-request is grid-request { }
private event exit-request is grid-request { }

## Keeps the bodies and things on a map, and resolves the moves of each tick together.
agent grid-world {
  map: terrain
  tick: time = 1s

  ## Anything on a square. It is seen and drawn. It goes along with its `holder`; with none, it bars the way if `solid`.
  concept thing {
    at: cell
    kind: text = "thing"
    label: text = ""
    colour: text = ""
    solid: bool = false
    holder: agent?
  }

  ## An inhabitant's body. `seen` is what it was last told.
  concept body is thing {
    key who: inhabitant
    facing: direction
    kind: text = "body"
    solid: bool = true
    seen: [sighting] = []
  }

  ## A body has gone to another square.
  event moved { who: inhabitant, from: cell, to: cell }

  ## A body has stayed where it was. `other` is the inhabitant that it ran into.
  event bounced { who: inhabitant, at: cell, to: cell, reason: text, other: inhabitant? }

  private concept intent {
    key body: body
    key due: time
    ticket: int
    to: cell?
    facing: direction?
    bounce: text?
    other: inhabitant?
  }
  private event tick-ended { }

  private action check-map {
    on started
    immediate
    effect {
      if let @flaw = map-flaw(self.map) { grid-error("in `{self}`, {@flaw}") }
      if self.tick <= 0s { grid-error("the tick of `{self}` must be above 0s, but it is {self.tick}") }
    }
  }

  private action admit @who: inhabitant {
    on entry-request(sender: @who, ticket: @ticket, at: @at, facing: @facing)
    immediate
    effect {
      if not is-open(self.map, @at) { grid-error("`{@who}` cannot enter at {@at}, a wall `{mark-at(self.map, @at)}`") }
      if @body: body(who: @who) {
        tell(@body, @ticket, "present")
      } else if not thing(at: @at, solid: true, holder: none) {
        tell(add body(who: @who, at: @at, facing: @facing, label: "{@who}", colour: @who.colour), @ticket, none)
      } else if @ticket == 0 {
        grid-error("`{@who}` cannot begin at {@at}, which is taken")
      } else {
        turn-away(@who, @ticket, "taken")
      }
    }
  }

  # These look for the body in their effects, since its entry may still be ahead of them on the agenda.
  private action dismiss @who: inhabitant {
    on exit-request(sender: @who, ticket: @ticket)
    immediate
    effect {
      if @body: body(who: @who) {
        for @intent: intent(body: @body) { remove @intent }
        for @load: thing(holder: @who) { remove @load }
        remove @body
        emit percept(at: @body.at, facing: @body.facing, seen: [], ticket: @ticket) to @who
      } else {
        turn-away(@who, @ticket, "absent")
      }
    }
  }

  private action show-to @who: inhabitant {
    on look-request(sender: @who, ticket: @ticket)
    immediate
    effect { if @body: body(who: @who) { tell(@body, @ticket, none) } else { turn-away(@who, @ticket, "absent") } }
  }

  private action alert @who: inhabitant {
    when @body: body(who: @who, seen: @seen) and @who.watchful
    needs seen-by(@body) != @seen
    immediate
    effect { tell(@body, 0, none) }
  }

  private action gather @who: inhabitant {
    on move-request(sender: @who, ticket: @ticket, to: @to, facing: @facing)
    immediate
    effect {
      if @body: body(who: @who) {
        let @due = (floor(now / self.tick) + 1) * self.tick
        if not intent(due: @due) { emit tick-ended after @due - now }
        add intent(body: @body, due: @due, ticket: @ticket, to: @to, facing: @facing)
      } else {
        turn-away(@who, @ticket, "absent")
      }
    }
  }

  private action resolve-moves {
    on tick-ended
    immediate
    effect {
      let @due = now
      for @intent: intent(due: @due, to: @to) and @to == @intent.body.at { set @intent.to = none }
      for @intent: intent(due: @due) and let @to = @intent.to { set @intent.bounce = obstacle(@intent.body.at, @to) }
      for @intent: intent(due: @due, bounce: none) and let @to = @intent.to { collide(@intent, @to) }
      for @intent: intent(due: @due) and @intent.bounce != none { stop-followers(@intent) }
      for @intent: intent(due: @due) { carry-out(@intent) }
      for @intent: intent(due: @due) {
        tell(@intent.body, @intent.ticket, @intent.bounce)
        remove @intent
      }
    }
  }

  private fn obstacle(@from: cell, @to: cell) -> text? =
    if manhattan(@from, @to) > 1 then "too far" else
    if not is-open(self.map, @to) then "wall" else
    if exists(@thing: thing(at: @to, solid: true, holder: none) and not @thing is body) then "obstacle" else none

  private fn collide(@intent: intent, @to: cell) {
    if @rival: intent(due: @intent.due, to: @to) and @rival != @intent and @rival.bounce != "too far" {
      bounce(@intent, "contested", @rival.body)
    }
    if @ahead: body(at: @to) {
      if not (@next: intent(body: @ahead, due: @intent.due) and @next.to != none) {
        bounce(@intent, "occupied", @ahead)
      } else if intent(body: @ahead, due: @intent.due, to: @intent.body.at) {
        bounce(@intent, "swap", @ahead)
      }
    }
  }

  # Rivals have bounced already, so at most one body follows each, and a queue is a simple chain.
  private fn stop-followers(@first: intent) {
    let @ahead = @first
    while @behind: intent(due: @ahead.due, to: @ahead.body.at, bounce: none) {
      bounce(@behind, "occupied", @ahead.body)
      set @ahead = @behind
    }
  }

  private fn bounce(@intent: intent, @reason: text, @other: body) {
    set @intent.bounce = @reason
    set @intent.other = @other.who
  }

  private fn carry-out(@intent: intent) {
    let @body = @intent.body
    set @body.facing = @intent.facing ?? @body.facing
    if let @to = @intent.to {
      if let @reason = @intent.bounce {
        emit bounced(who: @body.who, at: @body.at, to: @to, reason: @reason, other: @intent.other)
      } else {
        emit moved(who: @body.who, from: @body.at, to: @to)
        set @body.at = @to
        for @load: thing(holder: @body.who) { set @load.at = @to }
      }
    }
  }

  ## What a body has in sight now, apart from itself.
  fn seen-by(@body: body) -> [sighting] {
    let @squares = in-sight(self.map, @body.at, @body.facing, @body.who.sight)
    return [sighting-of(@thing) for @at in @squares and @thing: thing(at: @at) and @thing != @body]
  }

  private fn sighting-of(@it: thing) -> sighting = sighting(
    at: @it.at, kind: @it.kind, label: @it.label, colour: @it.colour, holder: @it.holder,
    who: if @it is body then @it.who else none, facing: if @it is body then @it.facing else none
  )

  private fn tell(@body: body, @ticket: int, @bounce: text?) {
    set @body.seen = seen-by(@body)
    emit percept(at: @body.at, facing: @body.facing, seen: @body.seen, bounce: @bounce, ticket: @ticket) to @body.who
  }

  private fn turn-away(@who: inhabitant, @ticket: int, @reason: text) {
    emit percept(at: @who.home, facing: @who.heading, seen: [], bounce: @reason, ticket: @ticket) to @who
  }
}

## An agent with a body in a grid world. It begins at `home`, unless it is `absent`.
## If it is `watchful`, the world tells it of each change in its sight.
agent inhabitant {
  world: grid-world
  home: cell
  heading: direction = north
  sight: sight = sight()
  colour: text = ""
  watchful: bool = false
  absent: bool = false

  ## What the last percept said.
  concept pose { at: cell, facing: direction, seen: [sighting] = [] }
  object me: pose(at: self.home, facing: self.heading)

  private concept postbox { tickets: int = 0 }
  private object post: postbox
  private concept errand { key ticket: int, timed: bool, over: bool = false, bounce: text? }

  ## Goes to a square that is one step away and faces that way, or stays if it is there. It fails if it bounces.
  plan move to @to: cell {
    steps {
      let @errand = ask-to-move(@to, direction-to(me.at, @to))
      wait until @errand.over
      if let @reason = @errand.bounce { fail @reason }
    }
  }

  ## Moves one square in a direction.
  plan walk @way: direction { steps { let @to = beside(me.at, @way); do move to @to } }

  ## Spends a tick on facing another way.
  plan turn to @way: direction {
    steps {
      let @errand = ask-to-move(none, @way)
      wait until @errand.over
      if let @reason = @errand.bounce { fail @reason }
    }
  }

  ## Lets a tick pass.
  plan stay { steps { do turn to (me.facing) } }

  ## Goes along a path that begins at its own square, a tick for each further one. It fails at the first bounce.
  plan follow @path: [cell] { steps { for @index in range(1, len(@path)) { do move to (@path[@index]) } } }

  ## Brings `me.seen` up to date, in no time.
  plan look {
    steps {
      let @errand = new-errand(false)
      emit look-request(ticket: @errand.ticket) to self.world
      wait until @errand.over
      if let @reason = @errand.bounce { fail @reason }
    }
  }

  ## Puts its body on the map, in no time. It fails if the square is taken.
  plan enter at @at: cell {
    steps {
      let @errand = new-errand(false)
      emit entry-request(ticket: @errand.ticket, at: @at, facing: me.facing) to self.world
      wait until @errand.over
      if let @reason = @errand.bounce { fail @reason }
    }
  }

  ## Takes its body off the map with all that it holds, in no time.
  plan leave {
    steps {
      let @errand = new-errand(false)
      emit exit-request(ticket: @errand.ticket) to self.world
      wait until @errand.over
      for @move: errand(timed: true) { conclude(@move, "absent") }
      if let @reason = @errand.bounce { fail @reason }
    }
  }

  private plan arrive {
    steps { if not self.absent { emit entry-request(ticket: 0, at: self.home, facing: self.heading) to self.world } }
  }
  start arrive

  private fn new-errand(@timed: bool) -> errand {
    set post.tickets += 1
    return add errand(ticket: post.tickets, timed: @timed)
  }

  private fn ask-to-move(@to: cell?, @facing: direction?) -> errand {
    let @errand = new-errand(true)
    emit move-request(ticket: @errand.ticket, to: @to, facing: @facing) to self.world
    return @errand
  }

  private fn conclude(@errand: errand, @bounce: text?) {
    set @errand.over = true
    set @errand.bounce = @bounce
    remove @errand
  }

  # An heir's `immediate` actions on a percept come between these two: they see the new `me`, and the step that
  # waits sees what they have made of it.
  private action perceive {
    on percept(at: @at, facing: @facing, seen: @seen, bounce: @bounce)
    immediate
    priority 1_000_000
    effect {
      if @bounce != "absent" and @bounce != "taken" {
        set me.at = @at
        set me.facing = @facing
      }
      set me.seen = @seen
    }
  }

  private action resume {
    on percept(ticket: @ticket, bounce: @bounce)
    when @errand: errand(ticket: @ticket)
    immediate
    priority -1_000_000
    effect {
      for @errand.timed and @older: errand(timed: true) and @older.ticket < @ticket { conclude(@older, "superseded") }
      conclude(@errand, @bounce)
    }
  }
}

test "an inhabitant's deeds take a tick each, or no time" {
  let @room = add grid-world(map: open-terrain(3, 2), tick: 2s)
  let @robot = add inhabitant(world: @room, home: cell(x: 0, y: 0), absent: true)
  agent @robot
  start enter at (cell(x: 0, y: 1))
  run
  start walk east
  run
  start follow ([cell(x: 1, y: 1), cell(x: 1, y: 1), cell(x: 1, y: 0)])
  run
  start stay
  run
  start look
  run
  expect now == 8s and me.at == cell(x: 1, y: 0) and me.facing == north
  start leave
  run
  agent @room
  expect not body()
}
