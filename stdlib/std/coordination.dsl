# Durfee and Montgomery's hierarchical protocol for coordinating behaviours, as a parent for your own agents.
use std/coordination-goals

## To a coordinator's `client`: all conflicts are resolved, and it begins its course.
event set-off { course: [waypoint] }

## To a coordinator's `client`: no one has a goal left. The counts are of all that it has received and compared so far.
event came-to-rest { rounds: int, messages: int, probes: int, behaviours: int, comparisons: int }

## Gets to its goals without running into another coordinator.
## An heir fills `route`, `locate` and `carry-out`, and may fill `weave`.
agent coordinator is goal-keeper {
  ## Settles the pecking order among goals of one priority. The higher goes first.
  authority: int = 0
  ## One that begins after this time is a newcomer, and first asks the others to stop.
  founded: time = 0s
  ## How often it may jump to the top of the pecking order before it puts its goal off.
  retries: int = 3
  ## It sends its inferiors all its steps at once. This is the baseline that the protocol is measured against.
  candid: bool = false

  ## A hook: where it is, or `none` if its first place is taken.
  action locate -> region? { on request }

  ## A hook: spends a tick on getting to a waypoint or staying there. It gives `false` if something was in the way.
  action carry-out @point: waypoint -> bool { on request }

  event turn-taken is protocol-message { }
  event turn-noted is protocol-message { }
  event no-conflict is protocol-message { }
  event turn-passed is protocol-message { }
  event all-clear is protocol-message { }
  event course-ended is protocol-message { at: region, advanced: bool, unmet: bool, more: bool }

  # `setbacks` counts the pecking orders that left it no way since all last moved.
  # `drafted` is what its course was made for.
  # `attended`, `turn` and `go` are the last rounds in which it took part, had its turn, and set off.
  private concept standing {
    busy: bool = true
    attended: int = 0
    setbacks: int = 0
    promoted: int = 0
    drafted: [[region]] = []
    turn: int = 0
    go: int = 0
    refusals: int = 0
  }
  private object status: standing
  private concept ending { key who: agent, round: int, advanced: bool, unmet: bool, more: bool }

  private plan begin {
    on started
    immediate
    steps {
      if self.pace < 1 or self.tick <= 0s or self.patience <= 0s or self.latency < 0s {
        fail "`{self}` needs a `pace`, a `tick` and a `patience` above 0, and a `latency` of at least 0"
      }
      if now > self.founded { do knock } else { enter-round(1) }
      set status.busy = false
    }
  }

  private plan attend {
    when not status.busy and session.round > status.attended and status.refusals <= self.retries
    steps {
      set status.busy = true
      do locate -> @place
      if let @at = @place {
        set task.origin = @at
        set status.attended = session.round
        do take-part in (status.attended)
      } else {
        do be-refused
      }
      set status.busy = false
    }
  }

  private action go-on {
    when not status.busy and session.round == status.attended and len(wanted.later) > 0
    effect { call-round() }
  }

  private plan knock {
    steps {
      let @round = session.round
      emit newcomer(round: @round) to correspondent after self.latency
      wait 2 * self.latency + self.tick until session.round > @round
      enter-round(@round + 1)
    }
  }

  # A newcomer's place may be held by one that is only passing.
  private plan be-refused {
    steps {
      set status.refusals += if now == self.founded then self.retries + 1 else 1
      if status.refusals <= self.retries {
        wait self.patience
        do knock
      } else {
        for @goal in wanted.later {
          if now == self.founded {
            settle(@goal, impossible, "its start is not free")
          } else {
            settle(@goal, no-way, "its start stayed taken")
          }
        }
        report-rest()
      }
    }
  }

  # A new round drops the talk at once, but a move that is under way is finished.
  private plan take-part in @round: int {
    steps {
      do negotiate until session.round > @round
      if session.round == @round { do act in @round }
      do wind-up until session.round > @round
    }
  }

  # It ends when all set off.
  private plan negotiate {
    steps {
      for @old: hearsay { remove @old }
      do take-up-goal -> @cost
      let @goals = if status.setbacks > self.retries then [] else wanted.current
      let @own = bid(
        who: self, authority: self.authority, at: task.origin, goals: @goals, cost: @cost,
        promoted: status.promoted, pinned: status.setbacks > 2 * self.retries + 1, obstacles: obstacles()
      )
      do gather with @own
      do trade-goals -> @traded
      if @traded { do start-over }
      do draft for @own
      let @rank = own-rank()
      for @i in range(0, @rank) { do follow-turn of (session.order[@i]) }
      if @rank > 0 { do watch (session.order[@rank - 1]) until status.turn == session.round }
      do lead-turn
      do watch (session.order[len(session.order) - 1]) until status.go == session.round
    }
  }

  private plan start-over { steps { call-round(); let @round = session.round; wait until session.round > @round } }

  # A course from the round before is kept, so that a new pecking order changes little.
  private plan draft for @own: bid {
    steps {
      let @rivals = [@peer for @peer in session.order and destination-of(@peer.bid) == destination-of(@own)]
      if len(@own.goals) > 0 and @rivals[0].who != self { do give-way }
      set task.targets = if len(@own.goals) == 0 then [@own.at] else [@goal.where for @goal in @own.goals]
      if status.drafted != [[@own.at], task.targets, obstacles()] {
        do route from (@own.at) through (task.targets) avoiding (obstacles()) -> @course
        if len(@course) == 0 { do give-way }
        set intent.what = if len(@own.goals) == 0 then "stay" else @own.goals[len(@own.goals) - 1].what
        set intent.why = if len(@own.goals) == 0 then "" else @own.goals[len(@own.goals) - 1].why
        adopt-course(considerate(@course))
        set status.drafted = [[@own.at], task.targets, obstacles()]
        set task.shunned = []
        set task.weaving = false
      }
      do foresee-blockade
    }
  }

  # The bids alone often show that superiors will park in its way before it can pass. That spares all a round of talk.
  private plan foresee-blockade {
    steps {
      let @parked = [
        resting(@bid.who, destination-of(@bid), if len(@bid.goals) == 0 then 0 else @bid.cost, forever(), -1)
        for @i in range(0, own-rank()) and let @bid = session.order[@i].bid
      ]
      if exists(
        @rest in @parked and @point in intent.course and @point.at >= @rest.when.from and
        touches(@point.where, @rest.where)
      ) {
        try {
          do weave from (task.origin) through (task.targets) among @parked -> @course
          if len(@course) == 0 { do suffer-setback }
        } else { }
      }
    }
  }

  private plan give-way { steps { set status.setbacks = max(status.setbacks, self.retries); do suffer-setback } }

  # First it goes to the top of the order. Then it puts its goal off but still steps aside, and at last it stands still.
  private plan suffer-setback {
    steps {
      set status.setbacks += 1
      set status.promoted = if status.setbacks == self.retries + 1 then 0 else session.round
      set status.drafted = []
      do start-over
    }
  }

  private plan follow-turn of @superior: peer {
    steps {
      do watch @superior until @superior.summary != none
      if not self.candid and let @tree = intent.tree {
        emit turn-noted(round: session.round, behaviours: [@tree.whole]) to @superior.who after self.latency
      }
      do defer to @superior -> @clear
      if not @clear { do suffer-setback }
      emit no-conflict(round: session.round) to @superior.who after self.latency
    }
  }

  private plan lead-turn {
    steps {
      let @below = inferiors()
      if len(@below) == 0 {
        emit all-clear(round: session.round) to [@peer.who for @peer in session.order] after self.latency
      } else if let @tree = intent.tree {
        let @told = [@tree.whole] + (if self.candid then @tree.steps else [])
        emit turn-taken(round: session.round, behaviours: @told) to [@peer.who for @peer in @below] after self.latency
        for @peer in @below { do watch @peer until @peer.cleared }
        emit turn-passed(round: session.round) to @below[0].who after self.latency
      }
    }
  }

  private plan act in @round: int {
    steps {
      set status.setbacks = 0
      set status.promoted = 0
      set status.drafted = []
      for @last: whereabouts { remove @last }
      if let @client = self.client { emit set-off(course: intent.course) to @client }
      let @course = intent.course
      let @tick = 0
      let @index = 0
      while @tick < end-of(@course) and session.round == @round {
        set @tick += 1
        if @course[min(@index + 1, len(@course) - 1)].at == @tick and @index + 1 < len(@course) { set @index += 1 }
        pass-goal()
        do carry-out (@course[@index]) -> @moved
        if @moved { set task.origin = @course[@index].where } else {
          add obstruction(at: @course[@index].where)
          do start-over
        }
      }
      if @tick == end-of(@course) {
        for @goal in wanted.current and encloses(@goal.where, task.origin) { settle(@goal, achieved, "") }
      }
    }
  }

  private fn pass-goal() {
    while len(wanted.current) > 1 and encloses(wanted.current[0].where, task.origin) {
      settle(wanted.current[0], achieved, "")
    }
  }

  # Goals that were put off get another round if anyone got anywhere in this one.
  private plan wind-up {
    steps {
      let @own = add ending(
        who: self, round: session.round, advanced: wanted.advanced, unmet: len(wanted.current) > 0,
        more: len(wanted.later) > 0
      )
      emit course-ended(
        round: session.round, at: task.origin, advanced: @own.advanced, unmet: @own.unmet, more: @own.more
      ) to correspondent after self.latency
      for @peer in session.order { do watch @peer until ending(who: @peer.who, round: session.round) }
      set wanted.advanced = false
      if ending(round: session.round, unmet: true) and ending(round: session.round, advanced: true) { do start-over }
      for @goal in wanted.current { give-up(@goal) }
      if not ending(round: session.round, more: true) { report-rest() }
    }
  }

  private fn report-rest() {
    if let @client = self.client {
      emit came-to-rest(
        rounds: session.round, messages: ledger.messages, probes: ledger.probes, behaviours: ledger.behaviours,
        comparisons: ledger.comparisons
      ) to @client
    }
  }

  private fn give-up(@goal: goal) {
    if peer(who: @other, bid: @bid) and @bid.at == @goal.where and ending(who: @other, unmet: false, more: false) {
      settle(@goal, impossible, "{@other} has come to rest there")
    } else {
      settle(@goal, no-way, "none of the pecking orders that were tried left it one")
    }
  }

  private action note-turn {
    on turn-taken(sender: @who, round: @round, behaviours: @told)
    when @round == session.round and @peer: peer(who: @who)
    immediate
    effect {
      set @peer.summary = @told[0]
      if len(@told) > 1 {
        add hearsay(who: @who, depth: 0, first: 0, parts: [@told[@i] for @i in range(1, len(@told))], complete: true)
      }
    }
  }

  private action note-clearance {
    on no-conflict(sender: @who, round: @round)
    when @round == session.round and @peer: peer(who: @who)
    immediate
    effect { set @peer.cleared = true }
  }

  private action note-pass { on turn-passed(round: @round); immediate; effect { set status.turn = @round } }

  private action note-all-clear { on all-clear(round: @round); immediate; effect { set status.go = @round } }

  private action note-ending {
    on course-ended(sender: @who, round: @round, at: @at, advanced: @advanced, unmet: @unmet, more: @more)
    immediate
    effect {
      add whereabouts(who: @who, at: @at)
      add ending(who: @who, round: @round, advanced: @advanced, unmet: @unmet, more: @more)
      if not @unmet and @done: handover(taker: @who) { remove @done }
    }
  }
}

# No grid is needed. A job goes from its own shelf, over the one bench at `spot(0, 0)`, to another shelf.
private agent job is coordinator {
  shelf: int
  concept position { at: region }
  object here: position(at: spot(self.shelf, 1))
  action plot from @origin through @targets avoiding @regions is route {
    effect {
      if @origin == @targets[0] { return [waypoint(where: @origin, at: 0)] }
      if exists(@area in @regions and touches(@area, spot(0, 0))) { return [] }
      return [
        waypoint(where: @origin, at: 0), waypoint(where: spot(0, 0), at: 1, lasts: 4),
        waypoint(where: @targets[0], at: 5)
      ]
    }
  }
  action look is locate { effect { return here.at } }
  plan work @point is carry-out {
    steps {
      wait 1s
      if @point.where != here.at { print "{now}: {self.shelf} {if @point.where == spot(0, 0) then "on" else "off"}" }
      set here.at = @point.where
      return true
    }
  }
}

private fn shelve(@shelf: int, @priority: int) -> goal = goal(where: spot(@shelf, 2), priority: @priority)

test "jobs take the bench in the pecking order" {
  add job(shelf: 1, authority: 2, goals: [shelve(1, 0)], level: detailed)
  add job(shelf: 2, authority: 1, goals: [shelve(2, 5)], level: detailed)
  run
  expect printed "12s: 2 on", "16s: 2 off", "17s: 1 on", "21s: 1 off"
}

test "the protocol begins again for the next goals, and for one that is assigned later" {
  let @it = add job(shelf: 1, goals: [shelve(1, 0), shelve(2, 0)])
  run
  expect printed "5s: 1 on", "9s: 1 off", "15s: 1 on", "19s: 1 off"
  agent @it
  start pursue (shelve(3, 0))
  run
  expect printed "26s: 1 on", "30s: 1 off"
}
