# Metareasoning: learns what each way to solve a problem gives, and decides which to run in the time there is.

## Something about a problem that may bear on how well, or how fast, it is solved.
record feature { name: text, value: number }

## What is to be solved by `deadline`, a time on the clock. No solution has a quality above `bound`, and a second of work
## costs `cost` in quality. Its outcomes add to the `experience` if `learn` is true.
concept problem { deadline: time, features: [feature] = [], bound: number = 1, cost: number = 0, learn: bool = true }

## A solver gives the `quality`, from 0 to the problem's `bound`, and perhaps an `answer`. `think` fills in the `mode`.
record solution { quality: number, answer: text = "", mode: text = "" }

## The class of the solvers. Each action or plan under it is a mode, which goes by its name.
action solve @problem: problem -> solution { on request; because reasons(@problem) }

## Gives the best solution that the policy has found, by the deadline at the latest, or fails if there is none.
plan think about @problem: problem -> solution {
  immediate
  fail when not @problem: problem
  steps {
    if count(case()) >= 100 { fail "at most 100 problems can be thought about at once" }
    let @case = add case(problem: @problem) until not think(problem: @problem)
    if not deliberate() { start deliberate }
    {
      while now < @problem.deadline {
        let @deadline = @problem.deadline
        wait @deadline - now until @problem.deadline != @deadline
      }
      # As an action, this comes after a solution that arrives just now.
      do stop-solving @problem
    } until not is-open(@case)
    if let @best = @case.best { return @best }
    if now >= @problem.deadline { fail "its deadline came before any solution" }
    fail @case.failure ?? "no mode can solve it in a time that is worth it"
  }
}

## Runs every mode on the problem, whatever its deadline, to learn from it.
plan train on @problem: problem {
  steps {
    for @mode in modes(@problem) {
      let @began = now
      let @found = solution(quality: 0)
      try { do named(@mode) solve @problem -> @solution; set @found = @solution } else { }
      if let @fault = fault(@problem, @mode, @found) { fail @fault }
      learn(@problem, @mode, @found.quality, now - @began)
    }
  }
}

## The choice to leave a problem with the solution that it has, if any.
action stop-solving @problem is solve {
  immediate
  effect { for @case: case(problem: @problem) { remove @case } }
}

## The open problems had too many states for the optimal policy, so a choice was made by the approximate one.
event policy-approximated { problems: int }

## What a mode is expected to do, with its likeliest performance type: `9H` is nine tenths of the bound in a high time.
record profile { quality: number, seconds: number, type: text }

## The mode's profile for this problem, unless it has none yet.
fn predicted(@problem: problem, @mode: text) -> profile? {
  if @known: experience(mode: @mode) {
    return classify-problem(classifier-of(@known), @problem.features, @problem.bound)
  }
  return none
}

## How an attempt went: its features' values, and its quality as a share of the bound, or `none` if it was cut off.
record outcome { values: [number], quality: number?, seconds: number }

## All that is learned about a mode: its last 1,000 outcomes.
concept experience { key mode: text, format: int, features: [text], outcomes: [outcome] }

## Writes the experience out, as records that `--facts` reads back.
fn export-experience() { for @known: experience { export(@known) } }

# Deliberation

# A problem that is being thought about.
private concept case { problem: problem, modes: [text] = [], tried: [text] = [], best: solution?, failure: text? }

private fn is-open(@case: case) -> bool = exists(@case: case)

private modifier named(@mode: text) for @action: solve = @action.name == @mode

private fn modes(@problem: problem) -> [text] {
  return [@mode for @mode in alternatives(solve, @problem) and @mode != "stop-solving"]
}

## Carries out the policy, one mode at a time, for as long as a problem is open. `think` starts it.
plan deliberate { steps { while case() { do follow-policy } } }

# A plan of its own, so that the choice is made when the agent is free to act on it.
private plan follow-policy {
  steps {
    if not case() { return }
    survey()
    let @decision = decide-by-policy(situation(none))
    if not @decision.exact { emit policy-approximated(problems: count(case())) }
    let @case = [@open for @open: case][@decision.case]
    let @began = now
    if let @mode = @decision.mode {
      race {
        try {
          do named(@mode) solve (@case.problem) -> @solution
          conclude(@case, @mode, @solution, none, now - @began)
        } else @why {
          conclude(@case, @mode, solution(quality: 0), "{@mode} failed: {@why}", now - @began)
        }
        {
          let @goes-on = true
          while @goes-on {
            let @known = demands()
            wait until demands() != @known
            set @goes-on = still-best(@case, @mode, now - @began)
          }
          if now > @began { learn(@case.problem, @mode, none, now - @began) }
        }
      }
    } else {
      do stop-solving (@case.problem) until not is-open(@case)
    }
  }
}

# When one of these comes, goes or changes, the policy is worked out anew.
private record demand { case: case, deadline: time }
private fn demands() -> [demand] = [demand(case: @case, deadline: @case.problem.deadline) for @case: case]

private fn still-best(@case: case, @mode: text, @elapsed: time) -> bool {
  let @cases = [@open for @open: case]
  for @index in range(0, len(@cases)) and @cases[@index] == @case {
    survey()
    return attempt-should-go-on(situation(running(case: @index, mode: @mode, seconds: @elapsed / 1s)))
  }
  return false
}

private fn conclude(@case: case, @mode: text, @found: solution, @failure: text?, @took: time) {
  let @fault = fault(@case.problem, @mode, @found)
  if @fault == none { learn(@case.problem, @mode, @found.quality, @took) }
  if not is-open(@case) { return }
  set @case.tried += [@mode]
  set @case.failure = @fault ?? @failure
  if @fault != none {
    # With a wrong scale nothing can be compared, which must not go unnoticed.
    set @case.best = none
    remove @case
  } else if @failure == none and not (let @best = @case.best and @best.quality >= @found.quality) {
    set @case.best = solution(quality: @found.quality, answer: @found.answer, mode: @mode)
  }
}

private fn fault(@problem: problem, @mode: text, @found: solution) -> text? =
  if @problem.bound > 0 and 0 <= @found.quality and @found.quality <= @problem.bound then none
  else
  "{@mode} gave a quality of {@found.quality}, but that must be from 0 to the `bound`, {@problem.bound}"

# Brings up to date all that `situation` reads.
private fn survey() {
  for @case: case {
    set @case.modes = [@mode for @mode in modes(@case.problem) and not (@mode in @case.tried)]
  }
  for @known: experience(mode: @mode) {
    add fitted(mode: @mode, source: source-of(@known), classifier: classifier-of(@known))
  }
}

private fn situation(@running: running?) -> state = state(
  cases: [described(@case, @case.problem) for @case: case],
  classifiers: [classifier-of(@known) for @known: experience],
  running: @running
)

private fn described(@case: case, @problem: problem) -> open-case = open-case(
  name: "{@problem}", features: @problem.features, bound: @problem.bound, cost: @problem.cost,
  seconds-left: (@problem.deadline - now) / 1s, modes: @case.modes,
  quality: if let @best = @case.best then @best.quality else 0
)

private fn reasons(@problem: problem) -> text =
  if not case(problem: @problem) then "it was asked for by name, and not by the policy"
  else if now >= @problem.deadline then "the deadline of {@problem} has come"
  else account-of-policy(situation(none))

# Learning

private fn learn(@problem: problem, @mode: text, @quality: number?, @took: time) {
  if not @problem.learn { return }
  if not experience(mode: @mode) {
    let @names = [@feature.name for @feature in @problem.features]
    add experience(mode: @mode, format: experience-format(), features: @names, outcomes: [])
  }
  for @known: experience(mode: @mode) {
    let @values = aligned-features(@mode, @known.format, @known.features, @problem.features)
    let @share = if let @reached = @quality then @reached / @problem.bound else none
    let @all = @known.outcomes + [outcome(values: @values, quality: @share, seconds: @took / 1s)]
    set @known.outcomes = [@all[@index] for @index in range(max(0, len(@all) - 1000), len(@all))]
  }
}

# A classifier is kept until the experience that it comes from changes.
private concept fitted { key mode: text, source: source, classifier: classifier }
private record source { mode: text, format: int, features: [text], outcomes: [outcome] }

private fn source-of(@known: experience) -> source =
  source(mode: @known.mode, format: @known.format, features: @known.features, outcomes: @known.outcomes)

private fn classifier-of(@known: experience) -> classifier =
  if @kept: fitted(mode: @known.mode) and @kept.source == source-of(@known) then @kept.classifier
  else fit-classifier(source-of(@known))

# The numerical parts, and what goes to them and comes back

private record type-counts { label: int, examples: int, counts: [int] }
private record naive-bayes { cuts: [[number]], few: [[number]?], classes: [type-counts] }
private record classifier { mode: text, features: [text], seconds: [number], bayes: naive-bayes }
private record open-case {
  name: text
  features: [feature]
  bound: number
  cost: number
  seconds-left: number
  quality: number
  modes: [text]
}
private record running { case: int, mode: text, seconds: number }
private record state { cases: [open-case], classifiers: [classifier], running: running? }
private record choice { case: int, mode: text?, exact: bool }

private fn experience-format() -> int { native }
private fn aligned-features(@mode: text, @format: int, @names: [text], @features: [feature]) -> [number] { native }
private fn fit-classifier(@source: source) -> classifier { native }
private fn classify-problem(@classifier: classifier, @features: [feature], @bound: number) -> profile? { native }
private fn decide-by-policy(@situation: state) -> choice { native }
private fn attempt-should-go-on(@situation: state) -> bool { native }
private fn account-of-policy(@situation: state) -> text { native }

test "with no mode, a problem teaches nothing and is dropped at once" {
  let @problem = add problem(deadline: 1min)
  start train on @problem
  start think about @problem
  run
  expect now == 0s and not decision() and not case() and not experience()
}
