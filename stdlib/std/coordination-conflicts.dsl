# Changing a course until it conflicts with no superior's, and choosing the level and the dimension of each change.
use std/coordination-dialogue

## A way to get out of a conflict: later, or elsewhere.
concept dimension
object temporal, spatial: dimension

## Resolves its conflicts with its superiors.
agent negotiator is interlocutor {
  ## Where it resolves conflicts, and how. With `none` it chooses for each conflict.
  level: level?
  dimension: dimension?
  ## The share of a fix's loss that it expects a closer look to win back.
  prospect: number = 0.3
  ## The ticks for which it keeps off an inferior's first place, so that this one can get away.
  head-start: int = 3

  ## A hook: the quickest course from tick 0 through the targets that keeps out of some regions, or `[]`.
  action route from @origin: region through @targets: [region] avoiding @regions: [region] -> [waypoint] { on request }

  ## A hook that may stay empty: the same, but it may wait and step aside to keep clear of detailed behaviours.
  action weave from @origin: region through @targets: [region] among @others: [behaviour] -> [waypoint] { on request }

  ## The task of this round. `shunned` is what its detours avoid. Once it is `weaving` it compares all in detail.
  concept assignment {
    origin: region = spot(0, 0)
    targets: [region] = []
    shunned: [region] = []
    weaving: bool = false
  }
  object task: assignment

  ## The course, held back where it would run over an inferior that has had no time to leave.
  fn considerate(@course: [waypoint]) -> [waypoint] {
    let @result = @course
    for @other in head-starts() and @i in range(1, min(len(@course), self.head-start + 1)) and
        touches(@course[@i].where, @other.where) {
      set @result = postponed(@result, @i, @other.when.to + 1)
    }
    return @result
  }

  ## Those below it in the pecking order.
  fn inferiors() -> [peer] = [session.order[@i] for @i in range(own-rank() + 1, len(session.order))]

  ## How many are above it.
  fn own-rank() -> int = sum(@i for @i in range(0, len(session.order)) and session.order[@i].who == self)

  private fn head-starts() -> [behaviour] =
    [resting(@peer.who, @peer.bid.at, 0, self.head-start, -1) for @peer in inferiors()]

  private fn superiors() -> [peer] = [@peer for @peer in session.order and @peer.summary != none]

  private fn depth-for(@peer: peer) -> int =
    if task.weaving then detailed.depth else max(@peer.depth, (self.level ?? abstract).depth)

  ## Ends when its course is clear of a superior's. After a change it checks the earlier superiors again.
  ## It gives `false` if it finds no such course.
  plan defer to @superior: peer -> bool {
    steps {
      let @unchecked = [@superior]
      while len(@unchecked) > 0 {
        let @found = survey(@unchecked)
        wait charge(@found.comparisons)
        if let @clash = @found.clash and @peer: peer(who: @clash.theirs.who) {
          let @before = intent.course
          do resolve @clash with @peer -> @resolved
          if not @resolved { return false }
          if intent.course != @before or task.weaving {
            set @unchecked = [@peer] + [@other for @other in superiors() and @other != @peer]
          }
        } else {
          set @unchecked =
            [@peer for @peer in @unchecked and exists(@doubt in @found.doubts and @doubt.theirs.who == @peer.who)]
          if len(@unchecked) > 0 { do inquire into (@found.doubts) }
        }
      }
      return true
    }
  }

  private fn survey(@peers: [peer]) -> finding {
    let @comparisons = 0
    let @doubts = finding().doubts
    for @peer in @peers {
      let @found = compare-with(@peer, depth-for(@peer))
      set @comparisons += @found.comparisons
      if @found.clash != none { return finding(comparisons: @comparisons, clash: @found.clash) }
      set @doubts += @found.doubts
    }
    return finding(comparisons: @comparisons, doubts: @doubts)
  }

  # This ends, because each outcome uses something up: delays only postpone and stop at the superiors' last tick, each
  # detour shuns one more region, there are three levels, and each weave keeps clear of one more step.
  private plan resolve @clash: clash with @peer: peer -> bool {
    steps {
      let @in-detail = @clash.theirs.depth == detailed.depth
      if task.weaving or (@in-detail and self.dimension == none and depth-for(@peer) == detailed.depth) {
        try { do reweave -> @woven; return @woven } else { }
      }
      do fix @clash -> @course
      if not @in-detail and (len(@course) == 0 or (self.level == none and worth-a-look(@clash, @course))) {
        set @peer.depth = @clash.theirs.depth + 1
      } else if len(@course) > 0 {
        if [@point.where for @point in @course] != [@point.where for @point in intent.course] {
          set task.shunned += [@clash.theirs.where]
        }
        adopt-course(@course)
      } else {
        try { do reweave -> @woven; return @woven } else { return false }
      }
      return true
    }
  }

  # The course after a change along its dimension, or else along the other. With none set, the one that ends first.
  private plan fix @clash: clash -> [waypoint] {
    steps {
      let @can-wait = @clash.mine.first >= 0 and @clash.theirs.when.to < forever()
      let @later = if @can-wait then postponed(intent.course, @clash.mine.first, @clash.theirs.when.to + 1) else []
      if @can-wait and self.dimension == temporal { return @later }
      if exists(@place in [task.origin] + task.targets and touches(@place, @clash.theirs.where)) { return @later }
      do route from (task.origin) through (task.targets) avoiding (
        obstacles() + task.shunned + [@clash.theirs.where]
      ) -> @detour
      if len(@detour) == 0 or (@can-wait and self.dimension == none and end-of(@later) <= end-of(@detour)) {
        return @later
      }
      return if gets-round(@detour, @clash.theirs) then considerate(@detour) else @later
    }
  }

  # A course may keep out of a region although its summary at that level does not.
  private fn gets-round(@course: [waypoint], @theirs: behaviour) -> bool {
    let @tree = hierarchy-of(self, @course, "", "")
    let @parts = [[@tree.whole], @tree.legs, @tree.steps][@theirs.depth]
    return not exists(@part in @parts and touches(@part.where, @theirs.where))
  }

  # A closer look costs a question, an answer, and a comparison of each of its parts with each of the other's.
  # The more agents there are, the more often that is repeated.
  private fn worth-a-look(@clash: clash, @fixed: [waypoint]) -> bool {
    let @loss = end-of(@fixed) - end-of(intent.course)
    let @parts = if let @tree = intent.tree then len(parts-of(@tree, @clash.mine)) else 1
    return @loss * self.prospect > 2 * self.latency / self.tick + @parts * @parts * len(session.order) / self.pace
  }

  # It knows only the steps that it has asked about. If even those leave no way, there is none in this pecking order.
  private plan reweave -> bool {
    steps {
      let @known = [resting(self, @at, 0, forever(), -1) for @at in obstacles()] +
        [@rest for @peer in superiors() and let @whole = @peer.summary and @rest in rests-of(@peer, @whole)] +
        [@part for hearsay(parts: @parts) and @part in @parts and @part.depth == detailed.depth]
      for @others in [@known + head-starts(), @known] {
        do weave from (task.origin) through (task.targets) among @others -> @course
        if len(@course) > 0 and @course != intent.course {
          set task.weaving = true
          adopt-course(@course)
          return true
        }
      }
      return false
    }
  }
}

# It can cross the row `y: 0` at `x: 2` or, by a way that is 4 ticks longer, at `x: 9`.
private agent crosser is negotiator {
  action pick-crossing from @origin through @targets avoiding @regions is route {
    effect {
      let @far = exists(@area in @regions and touches(@area, spot(2, 0)))
      let @way =
        if @far then [spot(2, -1), spot(9, -1), spot(9, 0), spot(9, 1), spot(2, 1)] else
        [spot(2, -1), spot(2, 0), spot(2, 1)]
      return [
        waypoint(where: @way[@i], at: if @far then @i + div(@i, 2) else @i, leg: "leg {@i}")
        for @i in range(0, len(@way))
      ]
    }
  }

  # Each superior holds the near crossing for one span, and all its steps are known.
  plan face @spans: [span] {
    steps {
      set task.origin = spot(2, -1)
      set task.targets = [spot(2, 1)]
      do route from (task.origin) through (task.targets) avoiding ([]) -> @draft
      adopt-course(@draft)
      for @span in @spans {
        let @who = add correspondent
        let @tree = hierarchy-of(
          @who, [waypoint(where: spot(2, 0), at: @span.from), waypoint(where: spot(3, 0), at: @span.to)], "", ""
        )
        let @peer = add peer(who: @who, bid: bid(who: @who, authority: 0, at: spot(3, 0)), summary: @tree.whole)
        add hearsay(who: @who, depth: 0, first: 0, parts: @tree.steps, complete: true)
        set session.order += [@peer]
        do defer to @peer -> @clear
        print "{@clear}, at {intent.course[1].where.left} and over at {end-of(intent.course)}"
      }
    }
  }
}

test "a delay for one superior is checked against the earlier ones" {
  let @it = add crosser(level: detailed, dimension: temporal)
  agent @it
  start face ([span(from: 4, to: 6), span(from: 1, to: 3)])
  run
  expect printed "true, at 2 and over at 2", "true, at 2 and over at 8"
}

test "left to itself, it waits a little, but goes round a long hold-up" {
  let @patient = add crosser(pace: 1000, prospect: 10)
  let @hurried = add crosser(pace: 1000, prospect: 10)
  agent @patient
  start face ([span(from: 1, to: 2)])
  run
  agent @hurried
  start face ([span(from: 1, to: 30)])
  run
  expect printed "true, at 2 and over at 4", "true, at 9 and over at 6"
}

test "it looks closer only if comparing is cheap" {
  let @quick = add crosser(dimension: temporal, pace: 1000)
  let @slow = add crosser(dimension: temporal, pace: 1)
  agent @quick
  start face ([span(from: 1, to: 20)])
  run
  agent @slow
  start face ([span(from: 1, to: 20)])
  run
  expect printed "true, at 2 and over at 22", "true, at 2 and over at 23"
}
