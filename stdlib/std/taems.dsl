# Task structures in the style of TAEMS, with a generator of scenarios and four modes of scheduling them.

use std/meta

## One point of a discrete distribution.
record odds { probability: number, value: number }

## A way to do a task, which the agent `owner` can execute.
record method { name: text, owner: text = "", quality: [odds], duration: [odds] }

## No method may start before the `release`, and one that ends after the `deadline` has no quality.
record window { release: number, deadline: number }

## Its quality is the `"sum"`, `"min"` or `"max"` of its subtasks' and methods'.
record task { name: text, accumulation: text, window: window?, subtasks: [task] = [], methods: [method] = [] }

## The methods of `target` have no quality unless `source` has some when they start. Each names a task or a method.
record enables { source: text, target: text }

## If `source` has quality when a method of `target` starts, that gains quality and saves time, by these shares.
record facilitates { source: text, target: text, quality: number = 0, duration: number = 0 }

## One problem. A scenario is a list of them; where two overlap in time, each has the agents for half of the overlap.
record task-structure { root: task, enables: [enables] = [], facilitates: [facilitates] = [] }

## Each agent executes its steps in order. One that `waits` lets the earlier steps that affect it end first.
record schedule-step { method: text, waits: bool = false }

## `quality` is the mean over 100 executions, and `effort` counts the steps that were simulated on the way.
record schedule { steps: [schedule-step], quality: number, effort: int }

## The methods' mean qualities, accumulated up to the root as if time were no object.
fn quality-upper-bound(@problem: task-structure) -> number { native }

## The seven features of the problem at `@index`, or with `none` of the whole scenario.
fn task-features(@scenario: [task-structure], @index: int?) -> [feature] { native }

## One to three problems, of 24 tasks each, for three agents.
fn random-scenario(@seed: int) -> [task-structure] { native }

## Schedules the problem at `@index` by a light or a thorough search, with or without negotiation among the agents.
fn find-schedule(@scenario: [task-structure], @index: int, @thorough: bool, @negotiate: bool) -> schedule { native }

## The mean quality of so many executions, on random draws that no search has seen.
fn executed-quality(
  @scenario: [task-structure], @index: int, @steps: [schedule-step], @times: int, @seed: int
) -> number {
  native
}

private fn sure(@value: number) -> [odds] = [odds(probability: 1, value: @value)]

# Ann's `a` takes 4 and Bob's `b` takes 5. Bob can also do `c`, whose mean quality is 9, in 8.
private fn pair(@accumulation: text, @release: number, @deadline: number) -> task {
  let @risky = [odds(probability: 0.75, value: 12), odds(probability: 0.25, value: 0)]
  let @a = method(name: "a", owner: "ann", quality: sure(10), duration: sure(4))
  let @b = method(name: "b", owner: "bob", quality: sure(6), duration: sure(5))
  let @c = method(name: "c", owner: "bob", quality: @risky, duration: sure(8))
  let @early = window(release: @release, deadline: @release + 8)
  let @whole = window(release: @release, deadline: @deadline)
  let @first = task(name: "first", accumulation: "max", window: @early, methods: [@a])
  let @second = task(name: "second", accumulation: "max", window: @whole, methods: [@b, @c])
  return task(name: "both", accumulation: @accumulation, subtasks: [@first, @second])
}

private fn quality-of(@problem: task-structure, @waits: bool) -> number =
  executed-quality([@problem], 0, [schedule-step(method: "a"), schedule-step(method: "b", waits: @waits)], 1, 0)

private fn enabled(@deadline: number) -> task-structure =
  task-structure(root: pair("sum", 0, @deadline), enables: [enables(source: "first", target: "second")])

test "quality accumulates by sum, min and max" {
  let @problems = [task-structure(root: pair(@kind, 0, 10)) for @kind in ["sum", "min", "max"]]
  expect [quality-upper-bound(@problem) for @problem in @problems] == [19, 9, 10]
  expect [quality-of(@problem, false) for @problem in @problems] == [16, 6, 10]
}

test "a method needs its enabler first, and must end within its window" {
  expect [quality-of(enabled(9), false), quality-of(enabled(9), true), quality-of(enabled(8.5), true)] == [10, 16, 10]
}

test "facilitation adds quality and saves time" {
  let @effect = facilitates(source: "a", target: "b", quality: 0.5, duration: 0.2)
  let @problem = task-structure(root: pair("sum", 0, 8), facilitates: [@effect])
  expect [quality-of(@problem, false), quality-of(@problem, true)] == [16, 19]
}

test "outcomes are drawn from their distributions" {
  expect abs(
    executed-quality([task-structure(root: pair("sum", 0, 8))], 0, [schedule-step(method: "c")], 2000, 0) - 9
  ) < 0.4
}

test "only negotiation makes one agent wait for another" {
  expect [find-schedule([enabled(9)], 0, false, @negotiate).quality for @negotiate in [false, true]] == [10, 16]
}

test "problems that overlap split the overlap" {
  let @scenario = [task-structure(root: pair("sum", 0, 6)), task-structure(root: pair("sum", 1, 20))]
  expect [executed-quality(@scenario, 0, [schedule-step(method: @name)], 1, 0) for @name in ["a", "b"]] == [10, 0]
}

test "the seven features" {
  let @scenario = [enabled(16), task-structure(root: pair("min", 12, 20))]
  expect [@feature.value for @feature in task-features(@scenario, 0)] == [1.5, 2, 0.5, 0.25, 100, 0, 100]
  expect [@feature.value for @feature in task-features(@scenario, none)] == [1.5, 1.75, 0.75, 0.25, 50, 50, 50]
}
