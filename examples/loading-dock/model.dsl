# The paper's five types of forklift, and the dispatcher that gives them orders. A set-up needs only this file.
use "cooperation.dsl"

## Plans routes, and knows where the boxes were at the start.
agent type-1 is route-planner {
  briefing: [crate]
  action recall {
    on started
    immediate
    effect { for @crate in self.briefing { add content(at: @crate.at, box: @crate.colour) } }
  }
}

## Plans routes, and searches the shelves.
agent type-2 is route-planner { }

## Searches the shelves, and gets there by weighted randomness.
agent type-3 is deliberate-forklift { }

## Like type 3, but it looks along any side of a shelf that it comes to.
agent type-4 is type-3 {
  fn unseen-beside() -> bay? =
    best(@bay for @rack: known-rack and @rack.colour != "truck" and @bay in @rack.bays and
        @bay.from == me.at and not content(at: @bay.at)
      by 0)

  plan explore-region is optimization {
    when quest(colour: @colour) and @colour != "truck" and let @bay = unseen-beside()
    # Curiosity is the dynamic part, which lifts it above the task.
    priority 2500
    until content(at: @bay.at) or me.at != @bay.from
    steps { do face (@bay.at) }
  }
}

## Walks at random, and makes no use of the floor plan. So it finds the truck by chance too.
agent type-5 is reactive-forklift {
  plan wander @goal: quest is by-fallback { steps { while true { do stray } } }
}

## Hands out one order for each colour in `orders`, by the contract net or else in turn.
agent dispatcher is contract-manager {
  crew: [agent]
  orders: [text]
  tenders: bool = true

  plan dispatch {
    on started
    steps {
      let @talkers = [@forklift for @forklift in self.crew and @forklift is informed-forklift]
      emit roster(crew: @talkers) to @talkers
      all for @n in range(0, len(self.orders)) { do place-order @n }
    }
  }

  # An order has no time limit to speak of: one that was taken back might leave a box on a fork.
  plan place-order @n: int {
    steps {
      let @task = term(name: "load", words: [self.orders[@n]])
      while true {
        try {
          if self.tenders {
            do contract-out @task among (self.crew) allowing (365d)
          } else {
            do assign @task to (self.crew[@n % len(self.crew)])
          }
          return
        } else @why {
          # These two say only that the forklifts are busy.
          if not @why in ["no bids", "no alternative"] { print "{now}\t{self} cancels an order: {@why}"; return }
          wait self.patience
        }
      }
    }
  }
}
