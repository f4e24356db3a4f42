# Control knowledge that fits any domain. Nothing here acts until a program starts it or names it.

# ---- Goal-directed reasoning ----

## While nothing that can run fits a focus, favours the actions that would trigger or enable one that does.
plan pursue-goals { steps { focus enablers } }

# ---- Ageing, deadlines and back-off ----

## A priority against starvation: it gains 100, the worth of one focus, for each `@patience` of waiting.
## Write `priority ageing(waited, 30s)`.
fn ageing(@waited: time, @patience: time) -> number = 100 * (@waited / @patience)

## 100 once `@due` has come, 50 when it is `@horizon` away, and less and less before that, so the earliest goes first.
fn urgency(@due: time, @horizon: time) -> number =
  if @due <= now then 100 else 100 * (@horizon / (@horizon + @due - now))

## Something to be done by a time on the clock.
concept time-bound { due: time }

## Earliest deadline first, as in `focus serve urgent(1min) order`.
modifier urgent(@horizon: time) for @task: time-bound = urgency(@task.due, @horizon)

## The pause after so many failures: none at 0, then `@first`, doubling up to `@longest`.
fn back-off(@failures: int, @first: time, @longest: time) -> time =
  if @failures < 1 or @first <= 0s then 0s else
  if @failures == 1 or @first >= @longest then min(@first, @longest) else
  back-off(@failures - 1, @first + min(@first, @longest - @first), @longest)

# ---- Stale decisions ----

## Stops each plan or focus of this name when it is `@age` old, now and from now on.
plan drop-stale @name: text after @age: time {
  steps {
    # The first match is the oldest, and so the next to go stale.
    while true {
      wait until @oldest: decision(name: @name)
      wait @oldest.since + @age - now until not @oldest: decision
      stop @oldest
    }
  }
}

## Every `@half-life`, halves the weight of each plan or focus of this name that is at least that old.
## A weight below a thousandth goes to 0, and the decision keeps running.
plan fade-stale @name: text every @half-life: time {
  steps {
    while true {
      # With nothing left to fade it sets no timer, so the run can end.
      wait until decision(name: @name, weight: @weight) and @weight != 0
      wait @half-life
      halve(@name, now - @half-life)
    }
  }
}

private fn halve(@name: text, @latest: time) {
  for @stale: decision(name: @name) and @stale.since <= @latest {
    set @stale.weight = if abs(@stale.weight) < 0.002 then 0 else @stale.weight / 2
  }
}

test "back-off doubles up to its limit, however many the failures" {
  expect [back-off(@n, 1s, 5s) for @n in range(0, 6)] == [0s, 1s, 2s, 4s, 5s, 5s]
  expect back-off(1_000_000, 1ms, 1h) == 1h and back-off(1_000_000, 0s, 1h) == 0s and back-off(1, 9s, 5s) == 5s
}

test "urgency grows as the clock nears the deadline" {
  expect urgency(40s, 10s) == 20
  run for 30s
  expect [urgency(40s, 10s), urgency(30s, 10s), urgency(0s, 10s)] == [50, 100, 100]
}

test "each stale decision is dropped at its own time" {
  start pursue-goals
  run for 2s
  start drop-stale "pursue-goals" after 5s
  start pursue-goals
  run for 3s
  expect [@since for pursue-goals(since: @since)] == [2s]
  for @plan: pursue-goals { stop @plan }
  run for 1s
  start pursue-goals
  run for 4s
  expect pursue-goals()
  run for 1s
  expect not pursue-goals() and drop-stale()
}

test "old decisions fade, and the run still ends" {
  start fade-stale "pursue-goals" every 10s
  start pursue-goals
  run for 15s
  start pursue-goals
  run for 15s
  expect [@weight for pursue-goals(weight: @weight)] == [0.125, 0.5]
  run
  expect now == 120s and [@weight for pursue-goals(weight: @weight)] == [0, 0]
}
