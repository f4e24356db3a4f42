# What the agent is measured against: ways to spend the time that learn nothing, and the best choice in hindsight.

use "modes.dsl"

## The quality that a run's schedule achieves: its mean over 100 executions, on draws that neither search nor rating saw.
concept result { key job: job, key mode: text, quality: number, rating: number, took: time }

fn execute-all(@jobs: [job]) {
  for @job in @jobs and @mode in modes() {
    let @run = run-of(@job, @mode)
    let @quality = executed-quality(@job.scenario, @job.index, @run.schedule.steps, 100, floor(random() * 1e15))
    add result(job: @job, mode: @mode, quality: @quality, rating: @run.rating, took: @run.took)
  }
}

fn rivals() -> [text] = modes() + ["random", "lightest-first", "hindsight"]

fn achieved-by(@rival: text, @jobs: [job], @time: time) -> number =
  if @rival == "hindsight" then hindsight(@jobs, 0, @time)
  else if @rival == "random" then at-random(@jobs, 0, @time)
  else in-turn(@jobs, if @rival == "lightest-first" then modes() else [@rival], @time)

## Runs each mode on all jobs before the next, until the time is up, and takes each job's best-rated schedule.
fn in-turn(@jobs: [job], @modes: [text], @time: time) -> number {
  let @runs = [@result for @mode in @modes and @job in @jobs and @result: result(job: @job, mode: @mode)]
  let @finished = 0
  while @finished < len(@runs) and sum(@runs[@index].took for @index in range(0, @finished + 1)) <= @time {
    set @finished += 1
  }
  return sum(@best.quality for @job in @jobs and
      let @best =
      best(@runs[@index] for @index in range(0, @finished) and @runs[@index].job == @job by @runs[@index].rating))
}

## The expectation, if the jobs from `@first` on each get one mode at random.
fn at-random(@jobs: [job], @first: int, @time: time) -> number =
  if @first == len(@jobs) then 0
  else
  sum(
    @own.quality + at-random(@jobs, @first + 1, @time - @own.took)
    for @own: result(job: @jobs[@first]) and @own.took <= @time
  ) / len(modes())

## The most that any choice of modes for the jobs from `@first` on achieves, with all results known beforehand.
fn hindsight(@jobs: [job], @first: int, @time: time) -> number =
  if @first == len(@jobs) then 0
  else max(
    hindsight(@jobs, @first + 1, @time),
    max(
      @own.quality + hindsight(@jobs, @first + 1, @time - @own.took)
      for @own: result(job: @jobs[@first]) and @own.took <= @time
    ) ?? 0
  )
