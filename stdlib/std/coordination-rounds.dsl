# Who takes part in a round, in what order, and what talking and thinking cost.
use std/coordination-behaviours

## A place to get to. Any agent may get there in its owner's stead if it is `transferable`.
record goal { what: text = "get there", where: region, why: text = "", priority: int = 0, transferable: bool = false }

## How an agent opens a round: where it is, what it wants, and how many ticks that would take it alone.
## `promoted` is the last round in which it found no way, and `obstacles` are places that no one will vacate.
record bid {
  who: agent
  authority: int
  at: region
  goals: [goal] = []
  cost: int = 0
  promoted: int = 0
  pinned: bool = false
  obstacles: [region] = []
}

## Where the bidder means to end up.
fn destination-of(@bid: bid) -> region = if len(@bid.goals) == 0 then @bid.at else @bid.goals[len(@bid.goals) - 1].where

## The bids, the superior first: by goal priority, then authority, then name. Those that found no way come before all.
fn pecking-order(@bids: [bid]) -> [bid] {
  if len(@bids) < 2 { return @bids }
  let @pivot = @bids[div(len(@bids), 2)]
  let @above = [@bid for @bid in @bids and outranks(@bid, @pivot)]
  return pecking-order(@above) + [@pivot] + pecking-order([@bid for @bid in @bids and outranks(@pivot, @bid)])
}

private fn outranks(@a: bid, @b: bid) -> bool =
  if @a.pinned != @b.pinned then @a.pinned else
  if @a.promoted != @b.promoted then @a.promoted > @b.promoted else
  if urgency-of(@a) != urgency-of(@b) then urgency-of(@a) > urgency-of(@b) else
  if @a.authority != @b.authority then @a.authority > @b.authority else "{@a.who}" < "{@b.who}"

# One with no goal comes last, so that it steps aside for the others.
private fn urgency-of(@bid: bid) -> int = max(@goal.priority for @goal in @bid.goals) ?? -forever()

## Any message of the protocol.
event protocol-message { sender: correspondent, round: int, behaviours: [behaviour] = [] }

## Gathers the bids of each round, notices who has fallen silent, and keeps the accounts.
agent correspondent {
  ## The unit of the times in behaviours.
  tick: time = 1s
  ## How long a message takes.
  latency: time = 1s
  ## The comparisons of behaviours that it makes in a tick.
  pace: int = 50
  ## How long it waits for another agent before it asks whether that one is still there, and then for the answer.
  patience: time = 20s

  ## What it has received from others, and the comparisons that it has made.
  ## `probes` are the messages that only check whether an agent is still there.
  concept account {
    messages: int = 0
    probes: int = 0
    behaviours: int = 0
    comparisons: int = 0
    thinks-until: time = 0s
  }
  object ledger: account

  ## `open` tells whether bids are still welcome, and `late-bids` counts those that were not.
  concept sitting { round: int = 0, called: int = 0, open: bool = false, late-bids: int = 0, order: [peer] = [] }
  object session: sitting

  ## A member of this round, itself included. `summary` is a superior's abstract behaviour, compared down to `depth`.
  concept peer {
    key who: agent
    bid: bid
    summary: behaviour?
    depth: int = 0
    cleared: bool = false
    answers: int = 0
  }

  ## Where an agent was last known to stand still.
  concept whereabouts { key who: agent, at: region }

  ## A place that something holds which takes no part.
  concept obstruction { key at: region }

  event round-called is protocol-message { }
  event bid-made is protocol-message { bid: bid }
  event newcomer is protocol-message { }
  event still-there { }
  event still-here { }

  ## Books comparisons, and gives the time until it is through with them and with all earlier ones.
  fn charge(@comparisons: int) -> time {
    let @ticks = div(ledger.comparisons + @comparisons, self.pace) - div(ledger.comparisons, self.pace)
    set ledger.comparisons += @comparisons
    set ledger.thinks-until = max(now, ledger.thinks-until) + @ticks * self.tick
    return ledger.thinks-until - now
  }

  ## Asks all to start over. It hears that itself when they do, so that all stop at one time.
  fn call-round() {
    if session.called <= session.round {
      set session.called = session.round + 1
      emit round-called(round: session.called) to correspondent after self.latency
      emit round-called(round: session.called) to self after self.latency
    }
  }

  ## Drops the round that it is in for a later one.
  fn enter-round(@round: int) {
    if @round > session.round {
      set session.round = @round
      set session.open = true
      set session.order = []
      for @peer: peer { remove @peer }
    }
  }

  ## The places that no member of the round will vacate.
  fn obstacles() -> [region] = [@at for obstruction(at: @at)]

  ## Broadcasts a bid, and ends when the others' have had time to come and `session.order` is set.
  plan gather with @bid: bid {
    steps {
      add peer(who: self, bid: @bid)
      emit bid-made(round: session.round, bid: @bid) to correspondent after self.latency
      wait (self.latency + max(self.latency, 2 * self.tick)) * (1 + session.late-bids)
      do close-bidding
    }
  }

  # An action, so that the bids which arrive at this very time are read first.
  private action close-bidding {
    effect {
      set session.open = false
      let @bids = pecking-order([@bid for peer(bid: @bid)])
      set session.order = [@peer for @bid in @bids and @peer: peer(who: @bid.who)]
      for @bid in @bids and @at in @bid.obstacles { add obstruction(at: @at) }
      for @bid in @bids and @gone: obstruction(at: @bid.at) { remove @gone }
      for @last: whereabouts and not peer(who: @last.who) {
        remove @last
        if not exists(@bid in @bids and @bid.at == @last.at) {
          add obstruction(at: @last.at)
          # A newcomer has not heard of it, and learns of it from the next bids.
          call-round()
        }
      }
    }
  }

  ## Goes on while the peer answers, and else calls a new round. Give it an `until` for what is expected of the peer.
  plan watch @peer: peer {
    steps {
      let @pause = self.patience
      while true {
        wait @pause
        let @answers = @peer.answers
        emit still-there to @peer.who after self.latency
        wait 2 * self.latency + self.patience
        if @peer.answers == @answers { call-round() }
        set @pause = 2 * @pause
      }
    }
  }

  private action book-message {
    on protocol-message(sender: @sender, behaviours: @behaviours)
    when @sender != self
    immediate
    effect {
      set ledger.messages += 1
      set ledger.behaviours += len(@behaviours)
    }
  }

  private action heed-call { on round-called(round: @round); immediate; effect { enter-round(@round) } }

  private action welcome { on newcomer; immediate; effect { call-round() } }

  private action note-bid {
    on bid-made(sender: @who, round: @round, bid: @bid)
    immediate
    effect {
      enter-round(@round)
      add whereabouts(who: @who, at: @bid.at)
      if @round == session.round and session.open {
        add peer(who: @who, bid: @bid)
      } else if @round == session.round {
        set session.late-bids += 1
        call-round()
      }
    }
  }

  private action reassure {
    on still-there(sender: @asker)
    immediate
    effect { set ledger.probes += 1; emit still-here to @asker after self.latency }
  }

  private action note-answer {
    on still-here(sender: @who)
    immediate
    effect { set ledger.probes += 1; if @peer: peer(who: @who) { set @peer.answers += 1 } }
  }
}

test "goal priority ranks first, then authority, and one that found no way goes before both" {
  let @who = [add correspondent, add correspondent, add correspondent, add correspondent]
  let @here = spot(0, 0)
  let @idle = bid(who: @who[0], authority: 9, at: @here)
  let @junior = bid(who: @who[1], authority: 1, at: @here, goals: [goal(where: @here)])
  let @senior = bid(who: @who[2], authority: 2, at: @here, goals: [goal(where: @here)])
  let @urgent = bid(who: @who[3], authority: 0, at: @here, goals: [goal(where: @here, priority: 1)])
  expect pecking-order([@idle, @junior, @senior, @urgent]) == [@urgent, @senior, @junior, @idle]
  let @stuck = bid(who: @who[0], authority: 0, at: @here, promoted: 3)
  expect pecking-order([@urgent, @stuck]) == [@stuck, @urgent]
}

test "every so many comparisons cost a tick, and the rest is carried over" {
  let @thinker = add correspondent(pace: 5)
  agent @thinker
  let @waits = [charge(4), charge(1), charge(11)]
  expect @waits == [0s, 1s, 3s] and ledger.comparisons == 16
}

test "all who bid in time get the same order, and one that stops answering is left out of the next round" {
  let @first = add correspondent
  let @second = add correspondent
  agent @first
  enter-round(1)
  start gather with (bid(who: self, authority: 1, at: spot(0, 0)))
  agent @second
  enter-round(1)
  start gather with (bid(who: self, authority: 2, at: spot(5, 0)))
  run
  expect [@peer.who for @peer in session.order] == [@second, @first]
  agent @first
  expect [@peer.who for @peer in session.order] == [@second, @first]
  start watch (session.order[0])
  run for 50s
  expect session.round == 1 and ledger.probes == 1
  remove @second
  run for 60s
  expect session.round == 2
  start gather with (bid(who: self, authority: 1, at: spot(0, 0)))
  run for 3s
  expect obstacles() == [spot(5, 0)]
}
