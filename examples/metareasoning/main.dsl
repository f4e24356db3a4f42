# The MetaMod paper's experiment. An agent learns how four scheduling modes do on 75 scenarios, and then has 100 ticks
# to deliberate on each of 25 others. `modes.dsl` has the solvers, and `rivals.dsl` what the agent is measured against.
#
# A `trial` among the facts asks for other tests, and for records in place of the table.

use "rivals.dsl"

## The agent is tested with 100 ticks after each number of training scenarios in `stages`. After the last, it is tested
## with each of `budgets` ticks too, and its rivals with those and `rival-budgets`.
concept trial {
  stages: [int] = [75]
  tests: int = 25
  budgets: [int] = []
  rival-budgets: [int] = []
  records: bool = true
}

concept test-scenario { jobs: [job] }

## The mean quality that a strategy has achieved on a test scenario.
concept score { strategy: text, trained: int, ticks: int, quality: number }

## For each test scenario, the predicted less the achieved quality, as a share of the upper bound.
concept errors { mode: text, trained: int, shares: [number] }

plan experiment {
  steps {
    let @trial = best(@given for @given: trial by 0) ?? add trial(records: false)
    for @_ in range(0, @trial.tests) { execute-all((add test-scenario(jobs: draw-jobs(false))).jobs) }
    let @trained = 0
    for @stage in @trial.stages {
      while @trained < @stage {
        for @job in draw-jobs(true) { do train on @job }
        set @trained += 1
      }
      do examine after @trained with 100
      for @mode in modes() {
        let @shares = [prediction-error(@jobs, @mode) for test-scenario(jobs: @jobs)]
        add errors(mode: @mode, trained: @trained, shares: @shares)
      }
    }
    for @ticks in @trial.budgets { do examine after @trained with @ticks }
    for @ticks in [100] + @trial.budgets + @trial.rival-budgets and @rival in rivals() {
      let @quality = mean(achieved-by(@rival, @jobs, 1s * @ticks) for test-scenario(jobs: @jobs)) ?? 0
      add score(strategy: @rival, trained: 0, ticks: @ticks, quality: @quality)
    }
    if @trial.records { export-results() } else { print-results() }
  }
}
action begin { on started; effect { start experiment } }

## The agent deliberates on each test scenario, and learns nothing from it. The schedules that it ends with are executed.
plan examine after @trained: int with @ticks: int {
  steps {
    let @score = add score(strategy: "agent", trained: @trained, ticks: @ticks, quality: 0)
    for test-scenario(jobs: @jobs) {
      for @job in @jobs { set @job.deadline = now + 1s * @ticks }
      all for @job in @jobs {
        try {
          do think about @job -> @best
          for @own: result(job: @job, mode: @best.mode) { set @score.quality += @own.quality / count(test-scenario()) }
        } else { }
      }
    }
  }
}

fn prediction-error(@jobs: [job], @mode: text) -> number {
  let @predicted = sum(@profile.quality for @job in @jobs and let @profile = predicted(@job, @mode))
  let @achieved = sum(@own.quality for @job in @jobs and @own: result(job: @job, mode: @mode))
  return (@predicted - @achieved) / sum(@job.bound for @job in @jobs)
}

fn export-results() {
  for @score: score { export(@score) }
  for @errors: errors { export(@errors) }
}

fn quality-of(@strategy: text) -> number = max(@own.quality for @own: score(strategy: @strategy, ticks: 100)) ?? 0

fn print-results() {
  print "quality\tof hindsight\tstrategy"
  for score(strategy: @strategy, quality: @quality) {
    print "{round(@quality)}\t{round(1000 * @quality / quality-of("hindsight")) / 10}%\t\t{@strategy}"
  }
  let @errors = [abs(@share) for errors(shares: @shares) and @share in @shares]
  let @close = count(@error in @errors and @error <= 0.1)
  print "{@close} of {len(@errors)} predictions were within 10% of the upper bound"
}

test "a little training beats none, and nothing beats hindsight" {
  add trial(stages: [0, 12], tests: 8)
  run
  let @agent = [@quality for score(strategy: "agent", quality: @quality)]
  expect @agent[0] <= @agent[1] and @agent[1] >= 0.95 * quality-of("hindsight")
  expect not (@score: score and @score.quality > quality-of("hindsight") + 1e-9)
  expect not (@mode in modes() + ["random"] and quality-of(@mode) >= @agent[1])
}

test "the agent keeps its deadline, and learns nothing from a test" {
  add trial(stages: [], tests: 0)
  run
  let @jobs = draw-jobs(false)
  execute-all(@jobs)
  add test-scenario(jobs: @jobs)
  start examine after 0 with 10
  run
  expect now <= 10s and score(strategy: "agent", quality: @quality) and @quality > 0 and not experience()
}
