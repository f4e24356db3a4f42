# The cooperation layer: two forklifts that block each other agree on who makes room.
use "asking.dsl"

agent full-forklift is informed-forklift, cooperation-layer {
  obliging: bool = true

  ## Where it stands and means to go.
  fn own-route() -> [cell] = route-to(nerves.bound-for ?? me.at) ?? [me.at]

  action tell-route @topic for @asker is answer, social {
    when @topic.name == "route"
    effect { return [term-of("route", own-route())] }
  }

  plan talk-it-over @goal: blockage is by-cooperation {
    when nerves.tries < 8
    steps {
      if state.ahead != @goal.other { return }
      do ask ([@goal.other]) about (term(name: "route")) -> @answers
      if @answer in @answers and not me.at in said(@answer.facts, "route") {
        # It is going another way, or is at work on a bay.
        wait ticks(2) until state.ahead == none
        return
      }
      try {
        do cooperate on (term(name: "right of way")) with ([@goal.other])
      } else @why {
        # The other has opened a negotiation at the same moment, and that one goes on.
        if engagement() { return }
        if @why == "refused: engaged" and not state.head-on { wait ticks(2) until state.ahead == none; return }
        say("gets no joint plan: {@why}")
        fail @why
      }
    }
  }

  plan state-route on @topic is state-position {
    steps {
      # In a jam of more than two, plans for two can fail for ever. Chance must then have its turn.
      if not self.obliging or (resolve-blocking() and nerves.tries >= 8) or muddle-through() { fail "not now" }
      # Another's joint plan takes over from whatever it was trying by itself.
      for not cooperate() and @own: resolve-blocking { stop @own }
      set nerves.upsets += 1
      wait until not exertion()
      return [term-of("route", own-route())]
    }
  }

  action devise-passing for @topic given @positions is devise {
    effect {
      let @blocked = [@at for obstacle(at: @at)]
      return [@plan for @one in @positions and @other in @positions and @one != @other and
          @plan in ways-to-yield(self.world.map, @one, @other, @blocked)]
    }
  }

  ## The squares that the plan adds to all routes. One that leads it over a square that it shuns is unacceptable.
  action judge @proposal given @positions is evaluate {
    effect {
      let @stops = [me.at] + said(acts-of(@proposal, self), "drive")
      if obstacle(at: @at) and not (@party in @positions and route-of(@party)[0] == @at) and passes(@stops, @at) {
        fail "in the way"
      }
      return -sum(added-squares(self.world.map, @proposal, @party) for @party in @positions)
    }
  }

  ## A third forklift that stays in the way ends the joint plan, and the next one goes round it.
  plan watch-agreed-drive is physical {
    when drive(to: @to) and carry-out() and is-barred(@to) and @talks: engagement
    until not is-barred(@to) or not @talks: engagement
    steps {
      wait ticks(if (state.ahead ?? self) in @talks.others then 8 else 3.5)
      shun(front())
      for @agreed: carry-out { stop @agreed }
    }
  }

  action keep-off @act is activate { when @act.name == "shun"; effect { shun(cells-in(@act)[0]) } }
  action announce-part @act is activate {
    when @act.name in ["gives way", "goes round", "goes on"]
    effect { say(@act.name) }
  }
}

fn route-of(@party: testimony) -> [cell] = said(@party.facts, "route")
fn last-of(@path: [cell]) -> cell = @path[len(@path) - 1]
fn acts-of(@plan: joint-plan, @doer: agent) -> [term] =
  [@step.act for @step in joint-steps(@plan) and @step.doer == @doer]
fn passes(@stops: [cell], @at: cell) -> bool = exists(@i in range(1, len(@stops)) and
  manhattan(@stops[@i - 1], @at) + manhattan(@at, @stops[@i]) == manhattan(@stops[@i - 1], @stops[@i]))
fn steps-for(@party: testimony, @acts: [term]) -> [joint-step] =
  [joint-step(doer: @party.speaker, act: @act) for @act in @acts]

## The joint plans in which one forklift makes room for the other: it waits in a niche, or takes another way.
fn ways-to-yield(@map: terrain, @yielder: testimony, @passer: testimony, @obstacles: [cell]) -> [joint-plan] {
  let @own = route-of(@yielder)
  let @other = route-of(@passer)
  let @blocked = [@other[0]] + [@at for @at in @obstacles and @at != @own[0]]
  let @plans = [joint-plan(phases: []) for false]
  let @niches = [
    @niche
    for @at in @other and manhattan(@at, @own[0]) < 12 and @niche in neighbours(@map, @at) and not @niche in @other
  ]
  if let @retreat = path-to-nearest(@map, @own[0], @niches, @blocked) {
    # The passer drives until it is one square past the last that the retreat takes.
    let @clear = (max(@i for @i in range(0, len(@other)) and @other[@i] in @retreat) ?? 0) + 1
    let @passage = [@other[@i] for @i in range(0, min(@clear + 1, len(@other)))]
    set @plans = [joint-plan(phases: [
      steps-for(@yielder, [term(name: "gives way")] + legs(@retreat)) + steps-for(@passer, legs(@passage)),
      steps-for(@yielder, [term(name: "goes on")])
    ])]
  }
  if let @around = shortest-path(@map, @own[0], last-of(@own), @blocked) and len(@around) > 1 {
    set @plans = @plans + [joint-plan(phases: [
      steps-for(@yielder, [term(name: "goes round"), term-of("shun", [@other[0]])] + legs([@around[0], @around[1]])),
      steps-for(@passer, [term(name: "goes on")])
    ])]
  }
  return @plans
}

fn added-squares(@map: terrain, @plan: joint-plan, @party: testimony) -> int {
  let @route = route-of(@party)
  let @acts = acts-of(@plan, @party.speaker)
  let @stops = [@route[0]] + said(@acts, "drive")
  let @rest = shortest-path(@map, last-of(@stops), last-of(@route), said(@acts, "shun")) ?? []
  return sum(manhattan(@stops[@i - 1], @stops[@i]) for @i in range(1, len(@stops))) + len(@rest) - len(@route)
}
