# Müller and Pischel's InteRRaP: a world interface under a behaviour, a plan and a cooperation layer.
# Each layer is the parent of the next, so it sees its own knowledge and that below, and nothing above.
use std/negotiation

## Acts, perceives and communicates. Heirs add the world model and the primitives.
agent world-interface is speaker {
  ## A plan that has the body at work until the world has answered. A primitive `start`s it, so that it is not cut short
  ## when the pattern ends.
  action exertion { on request }

  ## An act of the body, which does one thing at a time. When it is free, the primitive of the most urgent pattern goes
  ## next. Its effect decides what to do, so the decision is never stale.
  action primitive { on request; needs not exertion() }
}

## Runs patterns of behaviour, and passes up the goals that they cannot reach.
agent behaviour-layer is world-interface {
  ## A pattern of behaviour is a plan under one of the four levels below. `on` and `when` are its situational and mental
  ## context, `until` and `fail when` end it, and a subclass specialises it. Its own `priority` is the dynamic part.
  action pattern { }
  ## Keeps the agent from harm.
  action physical is pattern { priority 4000 }
  ## Does its work.
  action task-oriented is pattern {
    priority 3000
    needs not (@plan: inhibiting and not top-of(@plan) is task-oriented)
  }
  ## Helps others.
  action social is pattern { priority 2000 }
  ## Improves what it knows.
  action optimization is pattern { priority 1000; needs not (@plan: inhibiting and not top-of(@plan) is optimization) }

  ## While such a plan runs, the task-oriented and optimization patterns are suspended, but for the level that it serves.
  action inhibiting { }
  fn top-of(@plan: decision) -> decision = if let @above = @plan.parent then top-of(@above) else @plan

  ## What the agent is trying to bring about. The goals on the blackboard are the mental context of its patterns.
  concept goal

  ## Holds the goal until a layer has reached it, all have failed, or the step is stopped: `do pursue (add my-goal())`.
  plan pursue @goal: goal { immediate; steps { do achieve @goal }; finally { remove @goal } }

  # A step can end after it has added its goal, and before `pursue` has begun.
  action drop-goal {
    when @goal: goal and not pursue(goal: @goal) and not inhibiting()
    immediate
    priority -1
    effect { remove @goal }
  }

  ## The ways to a goal. The lowest layer that is competent goes first, and when it fails, control goes up.
  action achieve @goal: goal { on request }
  ## Hook: a routine that needs no planning. Its `when` says where it is competent.
  action by-behaviour @goal is achieve { priority 800 }
  ## Hook: what is left when every layer has failed.
  action by-fallback @goal is achieve { }

  ## Hook: the routine for one step of a plan that comes down from above.
  action activate @act: term { on request }
}

## Takes plans from a library, or makes them from scratch, and interprets them.
agent plan-layer is behaviour-layer {
  ## Hook: an entry of the plan library. Entries are tried by their `priority`, from 0 to 100, as `cheapness` gives it.
  action by-plan @goal is achieve { priority 600 }
  ## Hook: makes a plan, when the library has none that works.
  action generate for @goal: goal -> [term] { on request }

  plan plan-from-scratch @goal is achieve {
    priority 400
    steps { do generate for @goal -> @acts; do interpret @acts }
  }

  ## Activates a routine for each step in turn, and ends when the body has done the last.
  plan interpret @acts: [term] { steps { for @act in @acts { do activate @act }; wait until not exertion() } }
}

## Negotiates joint plans, and hands its own part down to the plan layer. Heirs fill the hooks of `negotiator` but `perform`.
agent cooperation-layer is plan-layer, negotiator {
  ## Hook: a way to a goal with others, most often by `do cooperate`.
  action by-cooperation @goal is achieve, inhibiting { priority 200 }

  plan hand-down @act is perform { steps { do interpret ([@act]) } }

  # What it has told the others of its position must stay true while they plan.
  plan keep-commitment is inhibiting {
    on added @talks: engagement
    when @talks.dialogue.opener != self
    immediate
    steps { wait until not @talks: engagement }
  }
}

## A plan's utility, from 100 when it costs nothing down towards 0. It is 50 at a cost of 100.
fn cheapness(@cost: number) -> number = 10_000 / (100 + max(@cost, 0))

test "the cheaper plan is worth more, and no plan outranks a lower layer" {
  expect [cheapness(-5), cheapness(0), cheapness(100), cheapness(900)] == [100, 100, 50, 10]
}

test "a goal that no layer can reach is given up" {
  let @agent = add cooperation-layer
  agent @agent
  start pursue (add goal)
  expect goal()
  run
  expect not goal() and not pursue()
}
