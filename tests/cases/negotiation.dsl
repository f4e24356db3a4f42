# `std/negotiation`: movers agree on who lifts a piano, and who holds the doors.
use std/negotiation

agent mover is negotiator {
  # What lifting costs it. Above 100, it will not.
  strain: int = 10
  inventive: bool = true
  willing: bool = true
  clumsy: bool = false
  slowness: time = 0s

  plan show-up on @topic is state-position {
    steps {
      wait self.slowness
      if not self.willing { fail "tired" }
      return [term(name: "strain", values: [self.strain])]
    }
  }

  # One plan for each lifter: the others open, it lifts, and the others close.
  action cast for @topic given @positions is devise {
    when self.inventive
    effect {
      return [joint-plan(phases: [
        [joint-step(doer: @other.speaker, act: term(name: "opens")) for @other in @positions and @other != @lifter],
        [joint-step(doer: @lifter.speaker, act: term(name: "lifts"))],
        [joint-step(doer: @other.speaker, act: term(name: "closes")) for @other in @positions and @other != @lifter]
      ])
        for @lifter in @positions]
    }
  }

  action weigh @proposal given @positions is evaluate {
    effect {
      let @lifter = @proposal.phases[1][0].doer
      if @lifter == self and self.strain > 100 { fail "too heavy" }
      return if @lifter == self then -self.strain else 0
    }
  }

  plan work @act is perform {
    steps { wait 1s + self.slowness; if self.clumsy { fail "slipped" }; print "{now} {self} {@act.name}" }
  }

  plan move-piano with @partners: [agent] {
    steps { try { do cooperate on (term(name: "piano")) with @partners } else @why { print "{now} {self}: {@why}" } }
  }

  action hear-counter { on modify(sender: @who); immediate; effect { print "{@who} counters" } }
  action tell-strain @topic for @asker is answer { when self.willing; effect { return [term(name: "{self.strain}")] } }
  plan poll @others: [agent] {
    steps {
      do ask @others about (term(name: "strain")) -> @heard
      print "{now} {[@it.facts[0].name for @it in @heard]}"
    }
  }
}
agent statue { action ignore { on speech-act; effect { } } }

object ann: mover
object bob: mover(inventive: false)
object cat: mover(inventive: false, slowness: 1s)
object dan: mover(strain: 200, inventive: false)
object eve: mover(strain: 200)
object fay: mover(tolerance: 50)
object gus: mover(willing: false)
object hal: mover(inventive: false, clumsy: true)
object ivy: mover(strain: 20)
object stone: statue

test "three agents keep the phases in order, however slow one is" {
  agent ann
  start move-piano with ([bob, cat])
  run
  expect printed "2s ann opens", "3s cat opens", "4s bob lifts", "5s ann closes", "6s cat closes"
  expect not engagement() and not signal()
}

test "a rejected plan gives way to the next best" {
  agent ann
  start move-piano with ([dan])
  run
  expect printed "1s dan opens", "2s ann lifts", "3s dan closes"
}

test "a counter-proposal is adopted" {
  agent ann
  start move-piano with ([ivy])
  run
  expect printed "ivy counters", "1s ivy opens", "2s ann lifts", "3s ivy closes"
}

test "a partner concedes when its counter-proposal is unacceptable" {
  agent eve
  start move-piano with ([ann])
  run
  expect printed "ann counters", "1s eve opens", "2s ann lifts", "3s eve closes"
}

test "a tolerant partner does not haggle" {
  agent ann
  start move-piano with ([fay])
  run
  expect printed "1s ann opens", "2s fay lifts", "3s ann closes"
}

test "with no plan that suits all, there is no agreement" {
  agent eve
  start move-piano with ([dan])
  run
  expect printed "0s eve: no agreement"
  agent dan
  expect not engagement() and now <= 2s
}

test "one refusal ends it for all" {
  agent ann
  start move-piano with ([bob, gus])
  run for 0s
  expect printed "0s ann: refused: tired"
  agent bob
  expect not engagement()
}

test "silence ends it when patience does" {
  agent ann
  start move-piano with ([bob, stone])
  run for 2s
  expect printed "2s ann: silence"
  agent bob
  expect not engagement()
}

test "an act that fails stops the others" {
  agent ann
  start move-piano with ([hal])
  run
  expect printed "1s ann opens", "2s ann: retracted"
}

test "a partner that is removed half way lets the others go" {
  agent ann
  start move-piano with ([bob])
  run for 1500ms
  agent main
  remove bob
  run
  agent ann
  expect not engagement() and not move-piano()
}

test "of two negotiations that cross, one goes on" {
  agent ivy
  start move-piano with ([ann])
  agent ann
  start move-piano with ([ivy])
  run
  expect printed "0s ivy: refused: engaged", "ivy counters", "1s ivy opens", "2s ann lifts", "3s ivy closes"
}

test "the same one goes on if its invitation is the first to arrive" {
  agent ann
  start move-piano with ([ivy])
  agent ivy
  start move-piano with ([ann])
  run
  expect printed "0s ivy: superseded", "ivy counters", "1s ivy opens", "2s ann lifts", "3s ivy closes"
}

test "an engaged agent refuses a third" {
  agent ann
  start move-piano with ([bob])
  run for 500ms
  agent ivy
  start move-piano with ([bob])
  run for 0s
  expect printed "0.5s ivy: refused: engaged"
}

test "a question gets the answers that come in time" {
  agent ann
  start poll ([bob, gus, ivy])
  run
  start poll ([stone, dan])
  run
  expect printed "0s [10, 20]", "2s [200]"
}
