# Comparing behaviours with a superior's, and asking it for just the detail that matters.
use std/coordination-rounds

## Two behaviours that may conflict at the level at which they are compared.
record clash { mine: behaviour, theirs: behaviour }

## What comparing has found: the first clash, or else the places where only more detail can tell.
record finding { comparisons: int = 0, clash: clash?, doubts: [clash] = [] }

## Holds a hierarchy, compares it with its superiors', and answers its inferiors' questions.
agent interlocutor is correspondent {
  ## What it means to do in this round.
  concept intention { course: [waypoint] = [], tree: hierarchy?, what: text = "", why: text = "" }
  object intent: intention

  ## The parts that it has heard of a superior's behaviour: all that matter to those in `asked`.
  concept hearsay {
    key who: agent
    key depth: int
    key first: int
    parts: [behaviour] = []
    asked: [behaviour] = []
    complete: bool = false
    awaited: bool = false
  }

  ## Carries the asker's behaviour that may conflict with the superior's at `depth` and `first`.
  event question is protocol-message { depth: int, first: int, known: [int] }
  event explanation is protocol-message { depth: int, first: int, complete: bool }

  ## Makes a course its own.
  fn adopt-course(@course: [waypoint]) {
    set intent.course = @course
    set intent.tree = hierarchy-of(self, @course, intent.what, intent.why)
  }

  ## A superior's rests at the two ends of its course. They follow from its bid and its abstract behaviour.
  fn rests-of(@peer: peer, @whole: behaviour) -> [behaviour] = [
    resting(@peer.who, @peer.bid.at, 0, @whole.when.from, -1),
    resting(@peer.who, destination-of(@peer.bid), @whole.when.to, forever(), -1)
  ]

  ## Compares its hierarchy with what it knows of a superior's, down to `@depth`.
  ## A rest is always compared in detail, since putting off a whole course only makes it longer.
  fn compare-with(@peer: peer, @depth: int) -> finding {
    let @found = finding()
    if let @tree = intent.tree and let @whole = @peer.summary {
      set @found = look-into(@tree, [@tree.whole], @whole, @depth, @found)
      for @rest in rests-of(@peer, @whole) {
        set @found = look-into(@tree, [@tree.whole], @rest, detailed.depth, @found)
      }
      for @rest in [@tree.before, @tree.after] {
        set @found = look-into(@tree, [@rest], @whole, detailed.depth, @found)
      }
    }
    return @found
  }

  private fn look-into(
    @tree: hierarchy, @mine: [behaviour], @theirs: behaviour, @depth: int, @found: finding
  ) -> finding {
    if @found.clash != none { return @found }
    let @close = [@part for @part in @mine and may-conflict(@part, @theirs)]
    let @comparisons = @found.comparisons + len(@mine)
    if len(@close) > 0 and @close[0].depth < @depth {
      let @finer = [@part for @above in @close and @part in parts-of(@tree, @above)]
      if @theirs.depth >= @depth {
        return look-into(@tree, @finer, @theirs, @depth, finding(comparisons: @comparisons, doubts: @found.doubts))
      }
      set @close = [@part for @part in @finer and may-conflict(@part, @theirs)]
      set @comparisons += len(@finer)
    }
    if len(@close) == 0 { return finding(comparisons: @comparisons, doubts: @found.doubts) }
    if @theirs.depth >= @depth {
      return finding(comparisons: @comparisons, clash: clash(mine: @close[0], theirs: @theirs))
    }
    if @heard: hearsay(who: @theirs.who, depth: @theirs.depth, first: @theirs.first) and settles(@heard, @close) {
      let @deeper = finding(comparisons: @comparisons, doubts: @found.doubts)
      for @part in @heard.parts { set @deeper = look-into(@tree, @close, @part, @depth, @deeper) }
      return @deeper
    }
    let @doubt = clash(mine: summary-of(@close, intent.what, @close[0].depth), theirs: @theirs)
    return finding(comparisons: @comparisons, doubts: @found.doubts + [@doubt])
  }

  # An answer has the parts that are in the asker's region at its time or later, so it still holds after a delay.
  private fn settles(@heard: hearsay, @mine: [behaviour]) -> bool =
    @heard.complete or not exists(
      @part in @mine and
      not exists(@asked in @heard.asked and @asked.when.from <= @part.when.from and encloses(@asked.where, @part.where))
    )

  ## Puts its doubts to the superiors concerned, all at once, and ends when they have answered.
  plan inquire into @doubts: [clash] {
    steps {
      for @doubt in @doubts { ask(@doubt.mine, @doubt.theirs) }
      for @heard: hearsay(awaited: true) and @peer: peer(who: @heard.who) { do watch @peer until not @heard.awaited }
    }
  }

  private fn ask(@mine: behaviour, @theirs: behaviour) {
    if not hearsay(who: @theirs.who, depth: @theirs.depth, first: @theirs.first, awaited: true) {
      let @heard = add hearsay(who: @theirs.who, depth: @theirs.depth, first: @theirs.first)
      set @heard.awaited = true
      set @heard.asked += [@mine]
      emit question(
        round: session.round, behaviours: [@mine], depth: @theirs.depth, first: @theirs.first,
        known: [@part.first for @part in @heard.parts]
      ) to @theirs.who after self.latency
    }
  }

  private action explain {
    on question(sender: @asker, round: @round, behaviours: @asked, depth: @depth, first: @first, known: @known)
    immediate
    effect {
      if @round == session.round and let @tree = intent.tree and
          @about in (if @depth == abstract.depth then [@tree.whole] else @tree.legs) and @about.first == @first {
        let @new = [@part for @part in parts-of(@tree, @about) and not @part.first in @known]
        let @parts =
          [@part for @part in @new and @part.when.to >= @asked[0].when.from and touches(@part.where, @asked[0].where)]
        let @pause = charge(len(@new)) + self.latency
        emit explanation(
          round: @round, behaviours: @parts, depth: @depth, first: @first, complete: len(@parts) == len(@new)
        ) to @asker after @pause
      }
    }
  }

  private action note-explanation {
    on explanation(sender: @who, round: @round, behaviours: @parts, depth: @depth, first: @first, complete: @complete)
    when @heard: hearsay(who: @who, depth: @depth, first: @first) and @round == session.round
    immediate
    effect {
      set @heard.parts += @parts
      set @heard.complete = @complete
      set @heard.awaited = false
    }
  }
}

private fn line(@y: int, @xs: [int]) -> [waypoint] =
  [waypoint(where: spot(@xs[@i], @y), at: @i, leg: "leg {div(@i, 3)}") for @i in range(0, len(@xs))]

test "a doubt is put to the superior, which tells only the parts that matter" {
  let @superior = add interlocutor
  let @inferior = add interlocutor
  let @theirs = line(0, range(0, 9))
  agent @superior
  adopt-course(@theirs)
  agent @inferior
  adopt-course([waypoint(where: spot(7, @i - 7), at: @i) for @i in range(0, 9)])
  let @bid = bid(who: @superior, authority: 1, at: spot(0, 0), goals: [goal(where: spot(8, 0))])
  let @peer = add peer(who: @superior, bid: @bid, summary: hierarchy-of(@superior, @theirs, "", "").whole)
  expect let @clash = compare-with(@peer, 0).clash and @clash.theirs.depth == 0
  let @doubts = compare-with(@peer, 2).doubts
  start inquire into @doubts
  run
  expect now == 2s and hearsay(depth: 0, parts: @legs) and [@leg.what for @leg in @legs] == ["leg 2"]
  let @finer = compare-with(@peer, 2).doubts
  start inquire into @finer
  run
  expect let @clash = compare-with(@peer, 2).clash and @clash.theirs.where == spot(7, 0)
  expect ledger.messages == 2 and ledger.behaviours == 2
}
