# Joint plans as values, and their translation into each agent's own plan. Part of `std/negotiation`.
use std/negotiation-acts

## One act of one agent.
record joint-step { doer: agent, act: term }

## A plan for any number of agents. A phase begins when the one before it is over. Within a phase, agents act side by
## side, and each does its own steps in order.
record joint-plan { phases: [[joint-step]] }

## One agent's share of one phase: it waits for the signals of `awaits`, does its `acts`, and then `signals`.
record stage { phase: int, awaits: [agent], acts: [term], signals: [agent] }

## The agents that have a step among these, each once.
fn doers(@steps: [joint-step]) -> [agent] =
  [@steps[@i].doer for @i in range(0, len(@steps)) and not (@j in range(0, @i) and @steps[@j].doer == @steps[@i].doer)]

## All steps of a plan, phase by phase.
fn joint-steps(@plan: joint-plan) -> [joint-step] = [@step for @phase in @plan.phases and @step in @phase]

## The single-agent plan of one doer, with the synchronisation that keeps the phases in order.
fn own-part(@plan: joint-plan, @doer: agent) -> [stage] {
  let @phases = [@phase for @phase in @plan.phases and len(@phase) > 0]
  return [
    stage(phase: @i, awaits: others(@phases, @i - 1, @doer), signals: others(@phases, @i + 1, @doer),
      acts: [@step.act for @step in @phases[@i] and @step.doer == @doer])
    for @i in range(0, len(@phases)) and @doer in doers(@phases[@i])
  ]
}

private fn others(@phases: [[joint-step]], @i: int, @doer: agent) -> [agent] =
  if @i < 0 or @i >= len(@phases) then [] else [@other for @other in doers(@phases[@i]) and @other != @doer]

test "an agent that acts alone waits for no one, and empty phases do not count" {
  let @lift = joint-step(doer: self, act: term(name: "lift", values: []))
  let @stages = own-part(joint-plan(phases: [[@lift, @lift], [], [@lift]]), self)
  expect [len(@stage.acts) for @stage in @stages] == [2, 1] and @stages[1].phase == 1
  expect not (@stage in @stages and len(@stage.awaits + @stage.signals) > 0)
}
