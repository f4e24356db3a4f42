# The contract net: a manager announces a task, contractors bid, and the cheapest does it. Part of `std/negotiation`.
use std/negotiation-acts

## Announces a task.
event call-for-bids is directive { task: term }
## Offers to do it.
event bid is response { cost: number }
## Gives a task to the hearer, who replies with `inform` when it is done, or with `reject`.
event award is directive { task: term }

private record tender { bidder: agent, cost: number }

## An agent that has tasks done by others.
agent contract-manager is speaker {
  ## Takes bids for as long as its patience lasts, and tries the bidders from the cheapest up, each for `@limit`.
  ## Gives the one that did the task, and who it was. Fails with `no bids`, or with the last contractor's failure.
  plan contract-out @task: term among @contractors: [agent] allowing @limit: time -> testimony {
    steps {
      let @dialogue = open-dialogue()
      let @tenders = [tender(bidder: self, cost: 0) for false]
      emit call-for-bids(dialogue: @dialogue, task: @task) to @contractors
      try {
        all for @contractor in @contractors {
          wait for @reply: response(dialogue: @dialogue, sender: @contractor)
          if @reply is bid { set @tenders = @tenders + [tender(bidder: @contractor, cost: @reply.cost)] }
        } within self.patience
      } else { }
      let @failure = "no bids"
      while let @cheapest = best(@tender for @tender in @tenders by -@tender.cost) {
        set @tenders = [@tender for @tender in @tenders and @tender != @cheapest]
        try {
          do assign @task to (@cheapest.bidder) -> @result within @limit
          return @result
        } else @why {
          set @failure = @why
        }
      }
      fail @failure
    }
  }

  ## Gives a task to one contractor, with no bidding. If the step ends early, the contractor is told to stop.
  plan assign @task: term to @contractor: agent -> testimony {
    steps {
      let @dialogue = open-dialogue()
      do await-contract @dialogue for @task with @contractor -> @result
      return @result
    }
  }

  concept open-contract { key dialogue: dialogue }
  plan await-contract @dialogue: dialogue for @task: term with @contractor: agent -> testimony {
    steps {
      add open-contract(dialogue: @dialogue)
      emit award(dialogue: @dialogue, task: @task) to @contractor
      wait for @reply: response(dialogue: @dialogue, sender: @contractor)
      for @open: open-contract(dialogue: @dialogue) { remove @open }
      if @reply is inform { return testimony(speaker: @contractor, facts: @reply.facts) }
      fail if @reply is reject then @reply.reason else "no result"
    }
    finally {
      for @open: open-contract(dialogue: @dialogue) { remove @open; emit retract(dialogue: @dialogue) to @contractor }
    }
  }
}

## An agent that bids for tasks and does them.
agent contractor is speaker {
  ## Hook: what the task would cost. With no alternative, or on failure, it does not bid.
  action estimate @task: term -> number { on request }
  ## Hook: does the task, and gives the facts to report. A bid binds no one: if this fails, the next bidder is asked.
  action fulfil @task: term -> [term] { on request }

  plan bid-for-task {
    on call-for-bids(dialogue: @dialogue, task: @task, sender: @manager)
    steps {
      try {
        do estimate @task -> @cost
        emit bid(dialogue: @dialogue, cost: @cost) to @manager
      } else @why {
        emit reject(dialogue: @dialogue, reason: @why) to @manager
      }
    }
  }

  plan honour-contract {
    on award(dialogue: @dialogue, task: @task, sender: @manager)
    until retraction(dialogue: @dialogue)
    steps {
      try {
        do fulfil @task -> @facts
        emit inform(dialogue: @dialogue, facts: @facts) to @manager
      } else @why {
        emit reject(dialogue: @dialogue, reason: @why) to @manager
      }
    }
  }
}

test "bidding ends when all have replied, or else at the deadline" {
  let @declines = add contractor
  let @ignores = add speaker
  let @manager = add contract-manager(patience: 5s)
  agent @manager
  start contract-out (term(name: "sweep")) among ([@declines]) allowing (1h)
  run
  expect now == 0s and not contract-out()
  start contract-out (term(name: "sweep")) among ([@declines, @ignores]) allowing (1h)
  run
  expect now == 5s and not contract-out()
}
