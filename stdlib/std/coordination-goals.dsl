# An agent's goals: which one is next, what became of each, and handing one to an agent that can achieve it for less.
use std/coordination-conflicts

## What became of a goal. `impossible` is proven. `no-way` only says that the pecking orders which were tried gave none.
concept outcome
object achieved, handed-over, impossible, no-way: outcome

## To the agent itself, and to its `client`.
event goal-settled { goal: goal, outcome: outcome, reason: text = "" }

## Takes its goals one a round, and takes over another agent's when that is cheaper.
agent goal-keeper is negotiator {
  goals: [goal] = []
  ## Who is told what becomes of them.
  client: agent?

  ## `current` is visited in order in this round. `advanced` tells that a goal has been achieved.
  concept backlog { current: [goal] = [], later: [goal], advanced: bool = false }
  object wanted: backlog(later: self.goals)

  ## The bidder would do the owner's goals, which saves so many ticks in all.
  event takeover-offered is protocol-message { owner: agent, saving: int }

  ## Goals that it has handed over, until the taker reports them done.
  concept handover { key taker: agent, goals: [goal] = [] }

  private concept takeover-offer { key taker: agent, round: int, owner: agent, saving: int }

  ## Takes on one more goal, after those that it has.
  plan pursue @goal: goal { steps { set wanted.later += [@goal] } }

  ## Says what has become of a goal.
  fn settle(@goal: goal, @outcome: outcome, @reason: text) {
    set wanted.current = [@other for @other in wanted.current and @other != @goal]
    set wanted.advanced = wanted.advanced or @outcome == achieved
    emit goal-settled(goal: @goal, outcome: @outcome, reason: @reason)
    if let @client = self.client { emit goal-settled(goal: @goal, outcome: @outcome, reason: @reason) to @client }
  }

  ## The ticks that some goals take it with no one else about, or `none` if it cannot get to them.
  plan estimate @goals: [goal] -> int? {
    steps {
      let @targets = [@goal.where for @goal in @goals]
      do route from (task.origin) through @targets avoiding ([]) -> @course
      return if len(@course) == 0 then none else end-of(@course)
    }
  }

  ## Makes the next goal that it can get to the current one, unless it has one. It gives the ticks that this takes.
  plan take-up-goal -> int {
    steps {
      while len(wanted.current + wanted.later) > 0 {
        if len(wanted.current) == 0 {
          set wanted.current = [wanted.later[0]]
          set wanted.later = [wanted.later[@i] for @i in range(1, len(wanted.later))]
        }
        do estimate (wanted.current) -> @ticks
        if let @cost = @ticks { return @cost }
        for @goal in wanted.current { settle(@goal, impossible, "no route leads there") }
      }
      return 0
    }
  }

  ## Lets all make their best offer for another's goals, and carries out the best of them.
  ## It gives `true` if goals have moved. Each takeover shortens the sum of the courses, so they come to an end.
  plan trade-goals -> bool {
    steps {
      for @lost: handover and not peer(who: @lost.taker) {
        set wanted.later = @lost.goals + wanted.later
        remove @lost
      }
      let @sellers = [
        @bid for peer(bid: @bid) and len(@bid.goals) > 0 and not exists(@goal in @bid.goals and not @goal.transferable)
      ]
      if len(@sellers) == 0 or len(session.order) < 2 { return false }
      if peer(who: self, bid: @own) and @own.goals == wanted.current and not @own.pinned {
        do make-offer among @sellers against (@own.cost)
      }
      wait self.latency + self.tick
      let @offers =
        [@offer for @peer in session.order and @offer: takeover-offer(taker: @peer.who, round: session.round)]
      if let @deal = best(@offer for @offer in @offers by @offer.saving) and peer(who: @deal.owner, bid: @sold) {
        if @deal.taker == self { set wanted.current = combined(@sold.goals) }
        if @deal.owner == self { hand-over(@deal.taker) }
        return true
      }
      return false
    }
  }

  private plan make-offer among @sellers: [bid] against @cost: int {
    steps {
      let @owner = @sellers[0].who
      let @saving = 0
      for @bid in @sellers and @bid.who != self {
        do estimate (combined(@bid.goals)) -> @ticks
        if let @both = @ticks and @cost + @bid.cost - @both > @saving {
          set @owner = @bid.who
          set @saving = @cost + @bid.cost - @both
        }
      }
      if @saving > 0 {
        add takeover-offer(taker: self, round: session.round, owner: @owner, saving: @saving)
        emit takeover-offered(round: session.round, owner: @owner, saving: @saving) to correspondent after self.latency
      }
    }
  }

  # It has to end at a goal that is not transferable. Otherwise the goals that lie farther off come last.
  private fn combined(@goals: [goal]) -> [goal] {
    let @own = wanted.current
    if len(@own) == 0 { return @goals }
    let @last = @own[len(@own) - 1]
    let @theirs-first = not @last.transferable or gap(task.origin, @goals[0].where) < gap(task.origin, @last.where)
    return if @theirs-first then @goals + @own else @own + @goals
  }

  private fn gap(@a: region, @b: region) -> int = abs(@a.left - @b.left) + abs(@a.top - @b.top)

  private fn hand-over(@taker: agent) {
    let @record = add handover(taker: @taker)
    set @record.goals += wanted.current
    for @goal in wanted.current { settle(@goal, handed-over, "to {@taker}") }
  }

  private action note-offer {
    on takeover-offered(sender: @taker, round: @round, owner: @owner, saving: @saving)
    immediate
    effect { add takeover-offer(taker: @taker, round: @round, owner: @owner, saving: @saving) }
  }
}

# It walks along a line that ends at 0.
private agent courier is goal-keeper {
  from: int
  action plot from @origin through @targets avoiding @regions is route {
    effect {
      let @course = [waypoint(where: @origin, at: 0)]
      for @target in @targets {
        if @target.left < 0 { return [] }
        let @last = @course[len(@course) - 1]
        set @course += [waypoint(where: @target, at: @last.at + abs(@target.left - @last.where.left))]
      }
      return @course
    }
  }
  plan bargain {
    on started
    steps {
      set task.origin = spot(self.from, 0)
      enter-round(1)
      do take-up-goal -> @cost
      do gather with (bid(who: self, authority: self.from, at: task.origin, goals: wanted.current, cost: @cost))
      do trade-goals
      print "{self.from}: {[@goal.where.left for @goal in wanted.current]}"
    }
  }
  action tell { on goal-settled(outcome: @outcome); effect { print "{self.from}: {@outcome}" } }
}

private fn chore(@x: int) -> goal = goal(where: spot(@x, 0), transferable: true)

test "an agent takes over a goal that lies on its way" {
  add courier(from: 0, goals: [goal(where: spot(10, 0))])
  add courier(from: 20, goals: [chore(6)])
  run
  expect printed "0: [6, 10]", "20: []", "20: handed-over"
}

test "a goal stays with an owner that is nearer, or that has to get there itself" {
  add courier(from: 0, goals: [chore(2)])
  add courier(from: 20, goals: [chore(18)])
  add courier(from: 9, goals: [goal(where: spot(12, 0))])
  add courier(from: 10, goals: [goal(where: spot(11, 0))])
  run
  expect printed "0: [2]", "20: [18]", "9: [12]", "10: [11]"
}

test "a goal with no route is impossible, and the next one comes up" {
  let @it = add courier(from: 3, goals: [chore(-1)])
  agent @it
  start pursue (chore(7))
  run
  expect printed "3: impossible", "3: [7]"
}
