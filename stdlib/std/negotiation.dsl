# Agents that agree on a joint plan and carry it out. It brings speech acts, joint plans and the contract net with it.
use std/negotiation-acts
use std/negotiation-plans
use std/negotiation-contracts

## Opens a negotiation among `parties`, the opener first. When two cross, the higher `precedence` goes on.
event invite is directive { topic: term, parties: [agent], precedence: number }
## Puts a plan on the table, with the positions that it was made for.
event propose is directive { proposal: joint-plan, positions: [testimony] }
## Replies to a proposal with another.
event modify is response { proposal: joint-plan }
## All have accepted the last proposal.
event confirm is directive
## The speaker has done its share of a phase.
event phase-done is speech-act { phase: int }

private record offer { proposal: joint-plan, utility: number, tabled: int }

## An agent that takes part in one negotiation at a time, as its opener or as a partner.
agent negotiator is speaker {
  ## The most proposals that it makes in one negotiation.
  rounds: int = 5
  ## How much utility it gives up to agree with another's proposal.
  tolerance: number = 0
  ## How long it waits for the others to finish a phase.
  phase-limit: time = 1min

  ## Hook: what the others need to know of this agent's goals. With no alternative, or on failure, it refuses to take part.
  action state-position on @topic: term -> [term] { on request }
  ## Hook: joint plans, from a library or from scratch. With no alternative, it can only judge the plans of others.
  action devise for @topic: term given @positions: [testimony] -> [joint-plan] { on request }
  ## Hook: a plan's utility. With no alternative, or on failure, the plan is unacceptable.
  action evaluate @proposal: joint-plan given @positions: [testimony] -> number { on request }
  ## Hook: does one act of an agreed plan. If it fails, the plan fails for all.
  action perform @act: term { on request }

  ## The negotiation that it is in, until its part of the joint plan is over.
  concept engagement {
    key dialogue: dialogue
    others: [agent]
    # Set only while it has invited and not yet proposed. Until then it gives way to an opener with a higher one.
    precedence: number?
  }
  concept signal { dialogue: dialogue, doer: agent, phase: int }

  # ---- The opener ----

  ## Agrees on a joint plan with the partners, does its own part, and gives the plan. It fails with `refused: WHY`,
  ## `silence`, `no agreement`, `retracted`, `superseded`, or as an act does. While engaged, it is no alternative.
  plan cooperate on @topic: term with @partners: [agent] -> joint-plan {
    on request
    when not engagement()
    steps {
      let @dialogue = open-dialogue()
      let @talks = add engagement(dialogue: @dialogue, others: @partners, precedence: random())
      race {
        { wait until not @talks: engagement; fail "superseded" }
        { wait until retraction(dialogue: @dialogue); fail "retracted" }
        {
          do gather-positions on @topic in @talks -> @positions
          set @talks.precedence = none
          do bargain on @topic in @talks given @positions -> @agreed
          emit confirm(dialogue: @dialogue) to @partners
          do carry-out @agreed in @talks
          remove @talks
          return @agreed
        }
      }
    }
    finally { for @talks: engagement and @talks.dialogue.opener == self { withdraw(@talks) } }
  }

  plan gather-positions on @topic: term in @talks: engagement -> [testimony] {
    steps {
      do state-position on @topic -> @own
      let @positions = [testimony(speaker: self, facts: @own)]
      emit invite(dialogue: @talks.dialogue, topic: @topic, parties: [self] + @talks.others,
        precedence: @talks.precedence ?? 0) to @talks.others
      race {
        all for @partner in @talks.others {
          wait for @reply: response(dialogue: @talks.dialogue, sender: @partner)
          if @reply is reject { fail "refused: {@reply.reason}" }
          if @reply is inform { set @positions = @positions + [testimony(speaker: @partner, facts: @reply.facts)] }
        }
        { wait self.patience; fail "silence" }
      }
      return @positions
    }
  }

  # Tables the best plan among those tabled least. A plan that anyone rejects is dropped, and a counter-proposal is added.
  plan bargain on @topic: term in @talks: engagement given @positions: [testimony] -> joint-plan {
    steps {
      do own-offers for @topic given @positions -> @own
      let @offers = @own
      for @_round in range(0, self.rounds) {
        let @fewest = min(@offer.tabled for @offer in @offers)
        if let @offer = best(@offer for @offer in @offers and @offer.tabled == @fewest by @offer.utility) {
          let @accepted = 0
          let @counters = [@offer.proposal for false]
          set @offers = [@other for @other in @offers and @other != @offer]
          emit propose(dialogue: @talks.dialogue, proposal: @offer.proposal, positions: @positions) to @talks.others
          race {
            all for @partner in @talks.others {
              wait for @reply: response(dialogue: @talks.dialogue, sender: @partner)
              if @reply is accept { set @accepted += 1 }
              if @reply is modify { set @counters = @counters + [@reply.proposal] }
            }
            { wait self.patience; fail "silence" }
          }
          if @accepted == len(@talks.others) { return @offer.proposal }
          if @accepted + len(@counters) == len(@talks.others) {
            set @offers =
              @offers + [offer(proposal: @offer.proposal, utility: @offer.utility, tabled: @offer.tabled + 1)]
          }
          do appraise @counters given @positions -> @new
          set @offers =
            @offers + [offer(proposal: @counter.proposal, utility: @counter.utility, tabled: -1) for @counter in @new]
        }
      }
      fail "no agreement"
    }
  }

  # ---- A partner ----

  action consider-invitation {
    on invite(dialogue: @dialogue, topic: @topic, parties: @parties, precedence: @precedence, sender: @opener)
    immediate
    effect {
      for @own: engagement and (@own.precedence ?? 1) < @precedence { withdraw(@own) }
      if engagement() {
        emit reject(dialogue: @dialogue, reason: "engaged") to @opener
      } else {
        start take-part on @topic in (
          add engagement(dialogue: @dialogue, others: [@p for @p in @parties and @p != self])
        )
      }
    }
  }

  plan take-part on @topic: term in @talks: engagement {
    until retraction(dialogue: @talks.dialogue)
    steps {
      let @opener = @talks.dialogue.opener
      try {
        do state-position on @topic -> @own
        emit inform(dialogue: @talks.dialogue, facts: @own) to @opener
      } else @why {
        emit reject(dialogue: @talks.dialogue, reason: @why) to @opener
        remove @talks
        return
      }
      try {
        let @accepted = joint-plan(phases: [])
        let @may-counter = true
        while true {
          # The opener may itself be waiting for a slow partner.
          wait for @word: directive(dialogue: @talks.dialogue) within 2 * self.patience
          if @word is confirm {
            do carry-out @accepted in @talks
            remove @talks
            return
          }
          if @word is propose {
            do appraise ([@word.proposal]) given (@word.positions) -> @acceptable
            let @better = [@word.proposal for false]
            if @may-counter {
              do own-offers for @topic given (@word.positions) -> @offers
              set @better = [@best for let @best = best(@offer.proposal for @offer in @offers and
                  not (@tabled in @acceptable and @offer.utility <= @tabled.utility + self.tolerance)
                by @offer.utility)]
            }
            if len(@better) > 0 {
              set @may-counter = false
              emit modify(dialogue: @talks.dialogue, proposal: @better[0]) to @opener
            } else if len(@acceptable) > 0 {
              set @accepted = @word.proposal
              emit accept(dialogue: @talks.dialogue) to @opener
            } else {
              emit reject(dialogue: @talks.dialogue, reason: "unacceptable") to @opener
            }
          }
        }
      } else { }
    }
    finally { if @talks: engagement { withdraw(@talks) } }
  }

  # ---- Both ----

  plan own-offers for @topic: term given @positions: [testimony] -> [offer] {
    steps {
      try {
        do devise for @topic given @positions -> @plans
        do appraise @plans given @positions -> @offers
        return @offers
      } else {
        return []
      }
    }
  }

  # The acceptable ones, with their utilities. A plan that counts on an outsider is not acceptable.
  plan appraise @plans: [joint-plan] given @positions: [testimony] -> [offer] {
    steps {
      let @offers = [offer(proposal: @plan, utility: 0, tabled: 0) for @plan in @plans and false]
      for @plan in @plans and
          not (@step in joint-steps(@plan) and not (@party in @positions and @party.speaker == @step.doer)) {
        try {
          do evaluate @plan given @positions -> @utility
          set @offers = @offers + [offer(proposal: @plan, utility: @utility, tabled: 0)]
        } else { }
      }
      return @offers
    }
  }

  plan carry-out @plan: joint-plan in @talks: engagement {
    steps {
      for @stage in own-part(@plan, self) {
        wait until not (@doer in @stage.awaits and
          not signal(dialogue: @talks.dialogue, doer: @doer, phase: @stage.phase - 1)) within self.phase-limit
        for @act in @stage.acts { do perform @act }
        emit phase-done(dialogue: @talks.dialogue, phase: @stage.phase) to @stage.signals
      }
    }
  }

  # A signal may come while an earlier act is still going on, so it is kept.
  action note-signal {
    on phase-done(dialogue: @dialogue, phase: @phase, sender: @doer)
    immediate
    effect {
      if engagement(dialogue: @dialogue) {
        add signal(dialogue: @dialogue, doer: @doer, phase: @phase) until not engagement(dialogue: @dialogue)
      }
    }
  }

  action drop-late-directive { on propose; on confirm; immediate; effect { } }

  fn withdraw(@talks: engagement) {
    emit retract(dialogue: @talks.dialogue) to @talks.others
    remove @talks
  }
}

test "a negotiation that cannot begin leaves no one engaged" {
  let @partner = add negotiator
  let @opener = add negotiator
  agent @opener
  start cooperate on (term(name: "lift")) with ([@partner])
  expect engagement()
  run
  expect not engagement() and not cooperate()
}
