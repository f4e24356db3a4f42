# Burkhard's Double Pass architecture. Two passes go down one tree of options: a slow deliberator prepares desires, and
# a quick executor tests every level in each tick. A choice is an action class under `do ... reconsider`, a sequence is
# a plan's steps, and the running plans are the intentions.

## News of the world. Each one that reaches the agent begins a tick.
event percept

## One measured fact about a situation.
record measure { name: text, value: number }

## How things stand, or would stand if the agent worked with `partner`.
record situation { measures: [measure], partner: agent? }

## What a standard situation asks of a measure: to lie from `low` to `high`. A miss by `tolerance` is worth nothing.
record feature { name: text, low: number?, high: number?, tolerance: number = 0, weight: number = 1 }

## From 0 to 1: the weighted mean of how well each feature is met. One that was not measured is not met.
fn similarity(@features: [feature], @situation: situation) -> number {
  let @total = sum(@feature.weight for @feature in @features)
  if @total <= 0 { return 0 }
  return sum(@feature.weight * fit(@feature, @situation) for @feature in @features) / @total
}

private fn fit(@feature: feature, @situation: situation) -> number {
  for @measure in @situation.measures and @measure.name == @feature.name {
    let @miss =
      max((@feature.low ?? @measure.value) - @measure.value, @measure.value - (@feature.high ?? @measure.value))
    return if @miss <= 0 then 1 else if @miss >= @feature.tolerance then 0 else 1 - @miss / @feature.tolerance
  }
  return 0
}

## An heir fills the hooks `sense`, `assess`, `survey` and `behave`, and declares its standard situations.
agent double-pass-agent {
  thinking-time: time = 500ms

  # ---- The option tree ----

  ## Any node of the tree.
  action option { on request }

  ## Hook: the choice at the root.
  action behave is option

  ## An option with only skills below it.
  action leaf is option

  ## An action on the world. At most one runs in a tick.
  action skill { on request; needs executor.may-act }

  ## Whether this tick's skill is still to come. A leaf waits for this, and so aims its skill with the newest data.
  fn due() -> bool = executor.may-act

  # ---- The executor ----

  ## A choice gives way to a rival that is better by more than `margin`. With `leaf-only`, the levels above the running
  ## leaf learn nothing until it ends, as on a call stack.
  concept executor-state {
    margin: number = 10
    leaf-only: bool = false
    ticks: int = 0
    reviewed: int = 0
    may-act: bool = false
    paused: bool = false
  }
  object executor: executor-state

  event review

  ## Hook: `on` a percept or a message, updates the world model, which the leaves read.
  action sense { immediate; priority 30 }

  ## Hook: works out from the world model what the options above the leaves read.
  action assess { on review; immediate; priority 10 }

  # The tree is paused while the news comes in, so that it is then tested once, from the root down.
  action begin-tick {
    on percept
    immediate
    priority 40
    effect { set executor.ticks += 1; set executor.may-act = true; set executor.paused = true }
  }

  action begin-review {
    when executor.reviewed < executor.ticks and not (executor.leaf-only and leaf())
    immediate
    priority 20
    effect {
      set executor.reviewed = executor.ticks
      set executor.paused = true
      if let @matches = deliberator.prepared { offer(@matches) }
      emit review
    }
  }

  action resume { when executor.paused; immediate; effect { set executor.paused = false } }

  plan execute {
    steps {
      wait until executor.reviewed > 0
      while true {
        let @tick = executor.ticks
        try { do behave reconsider executor.margin } else { }
        # With nothing to do, or nothing that takes a tick, only news can help.
        wait until executor.ticks > @tick
      } needs not executor.paused
    }
  }
  start execute

  plan take-turns { steps { while true { focus skill times 1; set executor.may-act = false } } }
  start take-turns

  # ---- The deliberator ----

  ## A case. It gives a desire when a surveyed situation is at least `threshold` similar to it.
  concept standard-situation { features: [feature], threshold: number = 0.75 }

  ## A candidate for an intention, with the partner of the most similar situation. Options take it up in their `when`.
  concept desire { key case: standard-situation, partner: agent?, similarity: number }

  record retrieval { case: standard-situation, partner: agent?, similarity: number }
  concept deliberator-state { thinking: bool = false, prepared: [retrieval]? }
  object deliberator: deliberator-state

  ## Hook: describes the situations to think about.
  action survey -> [situation] { on request }

  plan deliberate {
    steps {
      let @surveyed = 0
      while true {
        wait until executor.ticks > @surveyed
        set @surveyed = executor.ticks
        do survey -> @situations
        set deliberator.thinking = true
        # The agent is not busy meanwhile, and the desires will be as old as the survey.
        wait self.thinking-time
        set deliberator.prepared = retrieve(@situations)
        set deliberator.thinking = false
      }
    }
  }
  start deliberate

  fn retrieve(@situations: [situation]) -> [retrieval] = [
    retrieval(case: @case, partner: @nearest.partner, similarity: @similarity)
    for @case: standard-situation and
      let @nearest = best(@situation for @situation in @situations by similarity(@case.features, @situation)) and
      let @similarity = similarity(@case.features, @nearest) and @similarity >= @case.threshold
  ]

  fn offer(@matches: [retrieval]) {
    for @old: desire and not (@match in @matches and @match.case == @old.case) { remove @old }
    for @match in @matches { add desire(case: @match.case, partner: @match.partner, similarity: @match.similarity) }
    set deliberator.prepared = none
  }
}

test "similarity falls off outside a feature's range, and is a weighted mean" {
  let @near = feature(name: "gap", low: 2, high: 4, tolerance: 2)
  let @gaps = [situation(measures: [measure(name: "gap", value: @gap)]) for @gap in [-9, 1, 2, 4, 5.5, 6]]
  expect [similarity([@near], @gap) for @gap in @gaps] == [0, 0.5, 1, 1, 0.25, 0]
  expect similarity([@near, feature(name: "gap", high: 0, weight: 3)], @gaps[2]) == 0.25
}

test "an open end, no tolerance, a missing measure and no features" {
  let @windy = situation(measures: [measure(name: "wind", value: 9)])
  expect [similarity([feature(name: "wind", low: @low)], @windy) for @low in [-100, 9, 9.01]] == [1, 1, 0]
  expect similarity([feature(name: "rain")], @windy) == 0 and similarity([], @windy) == 0
}
