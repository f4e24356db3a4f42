# The plan layer: a library of ways to find a bay, and routes from scratch.
use "behaviour.dsl"

agent deliberate-forklift is reactive-forklift, plan-layer {
  ## What a bay costs besides the way there. The cooperation layer raises it for bays that others speak against.
  concept surcharge { key at: cell, cost: number }

  fn cost-of(@bay: bay) -> number = manhattan(me.at, @bay.from) + sum(@cost for surcharge(at: @bay.at, cost: @cost))
  fn is-ruled-out(@bay: bay, @colour: text) -> bool = content(at: @bay.at, box: @box) and @box != wanted(@colour)
  fn cheapest-known(@colour: text) -> bay? =
    best(
      @bay for @bay in bays-of(@colour) and content(at: @bay.at, box: wanted(@colour)) by -cost-of(@bay)
    )
  fn cheapest-unseen(@colour: text) -> bay? =
    best(@bay for @bay in bays-of(@colour) and not content(at: @bay.at) by -cost-of(@bay))

  # An entry ends after one visit or one upset, and then the library is weighed anew.
  plan seek @goal: quest is by-plan {
    steps { while true { do pursue (add lead(colour: @goal.colour)) } }
  }
  concept lead is goal { colour: text }

  plan go-to-known @goal: lead is by-plan {
    when let @bay = cheapest-known(@goal.colour)
    priority cheapness(cost-of(@bay))
    steps { do visit @bay for (@goal.colour) }
  }

  plan search-region @goal: lead is by-plan {
    when let @bay = cheapest-unseen(@goal.colour)
    # Most bays of a shelf are empty, and most of the truck's are free.
    priority cheapness(cost-of(@bay) + (if @goal.colour == "truck" then 0 else 60))
    steps { do visit @bay for (@goal.colour) }
  }

  plan visit @bay: bay for @colour: text {
    until is-ruled-out(@bay, @colour)
    steps {
      do head-for (@bay.from)
      do face (@bay.at) until me.at != @bay.from
    }
  }
}

agent route-planner is deliberate-forklift {
  fn route-to(@to: cell) -> [cell]? =
    shortest-path(self.world.map, me.at, @to, [@at for obstacle(at: @at) and @at != me.at]) ??
    shortest-path(self.world.map, me.at, @to, [])

  action plan-route for @goal: destination is generate {
    needs not exertion()
    effect {
      if let @route = route-to(@goal.at) { return legs(@route) }
      fail "no route"
    }
  }

  ## A short way round is cheaper than any talk.
  plan detour @goal: blockage is by-plan {
    when nerves.tries < 3 and destination(at: @end) and @end != @goal.at
    when let @around =
      shortest-path(self.world.map, me.at, @end, [@goal.at] + [@at for obstacle(at: @at) and @at != me.at])
    when len(@around) <= len(route-to(@end) ?? []) + 2
    steps { shun(@goal.at) }
  }
}

## A path as a `drive` to each of its corners, and to its end.
fn legs(@path: [cell]) -> [term] = [
  term-of("drive", [@path[@i]]) for @i in range(1, len(@path)) and
    (@i == len(@path) - 1 or (@path[@i - 1].x != @path[@i + 1].x and @path[@i - 1].y != @path[@i + 1].y))
]
