# `std/interrap`: a housekeeper whose every act takes a second.
use std/interrap

event chore { name: text }
event smoke

agent housekeeper-body is world-interface {
  plan toil @what: text is exertion { steps { print "{now} {self} {@what}"; wait 1s } }
  action act @what: text is primitive { effect { start toil @what } }
}

agent reactive-housekeeper is housekeeper-body, behaviour-layer {
  concept stain is goal { depth: int }
  concept mood { boredom: int = 0 }
  object spirit: mood

  plan sweep is task-oriented { on chore(name: "sweep"); steps { for @n in [1, 2, 3] { do act "sweeps {@n}" } } }
  plan flee is physical { on smoke; steps { do act "ducks" } }
  plan air is physical, inhibiting { on chore(name: "air"); steps { wait 5s } }
  plan chat is social { on chore(name: "chat"); steps { do act "chats" } }
  plan tidy is optimization { on chore(name: "tidy"); priority spirit.boredom; steps { do act "tidies" } }

  plan clean @depth: int is task-oriented { on request; steps { do pursue (add stain(depth: @depth)) } }
  plan dither { steps { race { do pursue (add stain(depth: 1)); { } } } }
  plan wipe @goal: stain is by-behaviour {
    when @goal.depth < 3
    steps { do act "wipes"; if @goal.depth > 1 { fail "still there" } }
  }
  plan hide @goal: stain is by-fallback { steps { do act "lays a rug" } }
  plan carry-on @act is activate { steps { do act (@act.name) } }
}

agent housekeeper is reactive-housekeeper, cooperation-layer {
  mate: agent?
  plan bleach @goal: stain is by-plan { when @goal.depth < 4; priority cheapness(50); steps { do act "bleaches" } }
  plan soak @goal: stain is by-plan {
    when @goal.depth == 3
    priority cheapness(10)
    steps { do act "soaks"; fail "still there" }
  }
  action improvise for @goal: stain is generate {
    when @goal.depth == 4
    effect { return [term(name: "sands"), term(name: "paints")] }
  }
  plan get-help @goal: stain is by-cooperation {
    when let @mate = self.mate
    steps { do cooperate on (term(name: "stain")) with ([@mate]) }
  }

  action agree on @topic is state-position { effect { return [] } }
  action share for @topic given @positions is devise {
    effect {
      return [joint-plan(phases: [[joint-step(doer: @it.speaker, act: term(name: "scrubs"))] for @it in @positions])]
    }
  }
  action approve @proposal given @positions is evaluate { effect { return 0 } }
}

object ann: housekeeper(mate: bob)
object bob: housekeeper
object cat: reactive-housekeeper

test "the four levels take the body in order" {
  emit chore(name: "tidy") to cat
  emit chore(name: "chat") to cat
  emit chore(name: "sweep") to cat
  emit smoke to cat after 500ms
  run
  expect printed "0s cat sweeps 1", "1s cat ducks", "2s cat sweeps 2", "3s cat sweeps 3", "4s cat chats",
    "5s cat tidies"
}

test "the dynamic part can lift a pattern above a more basic level" {
  agent cat
  emit chore(name: "sweep")
  emit chore(name: "tidy")
  run for 500ms
  set spirit.boredom = 2500
  run
  expect printed "0s cat sweeps 1", "1s cat tidies", "2s cat sweeps 2", "3s cat sweeps 3"
}

test "an inhibiting pattern holds the task back, though the body is free" {
  emit chore(name: "sweep") to cat
  emit chore(name: "air") to cat after 500ms
  run
  expect printed "0s cat sweeps 1", "5.5s cat sweeps 2", "6.5s cat sweeps 3"
}

test "a goal stays in the behaviour layer if that can reach it, and else goes up" {
  agent ann
  start clean 1
  run
  expect printed "0s ann wipes"
  start clean 2
  run
  expect printed "1s ann wipes", "2s ann bleaches"
  expect not goal()
}

test "the library's plans are tried by their worth" {
  agent ann
  start clean 3
  run
  expect printed "0s ann soaks", "1s ann bleaches"
}

test "with nothing in the library, it plans from scratch" {
  agent ann
  start clean 4
  run
  expect printed "0s ann sands", "1s ann paints"
}

test "a joint plan comes down through both agents' layers, ahead of the partner's own work" {
  agent bob
  emit chore(name: "sweep")
  run for 500ms
  agent ann
  start clean 5
  run
  expect printed "0s bob sweeps 1", "0.5s ann scrubs", "1.5s bob scrubs", "2.5s bob sweeps 2", "3.5s bob sweeps 3"
}

test "the fallback is for when no layer is competent" {
  agent bob
  start clean 5
  run
  agent cat
  start clean 3
  run
  expect printed "0s bob lays a rug", "1s cat lays a rug"
}

test "a goal goes with its step, even one that ends at once" {
  agent ann
  start dither
  expect stain()
  run
  expect not stain()
}
