# Scheduling problems, and four modes that solve them.

use std/meta
use std/taems

## The problem at `index` in a generated scenario.
concept job is problem { scenario: [task-structure], index: int }

action make-schedule @problem: job is solve
plan light-alone @problem is make-schedule { steps { do search @problem in "light-alone" -> @found; return @found } }
plan light-negotiated @problem is make-schedule {
  steps { do search @problem in "light-negotiated" -> @found; return @found }
}
plan thorough-alone @problem is make-schedule {
  steps { do search @problem in "thorough-alone" -> @found; return @found }
}
plan thorough-negotiated @problem is make-schedule {
  steps { do search @problem in "thorough-negotiated" -> @found; return @found }
}

fn modes() -> [text] = ["light-alone", "light-negotiated", "thorough-alone", "thorough-negotiated"]

## A tick is a second of the clock, and pays for this many simulated steps: about one `light-alone` search.
fn effort-of-a-tick() -> int = 5_000

plan search @job: job in @mode: text -> solution {
  steps {
    let @run = run-of(@job, @mode)
    wait @run.took
    return solution(quality: @run.rating)
  }
}

## What a mode finds for a job, and how long that takes. It is always the same, so it is worked out once.
concept run { key job: job, key mode: text, schedule: schedule, rating: number, took: time }

fn run-of(@job: job, @mode: text) -> run {
  if @known: run(job: @job, mode: @mode) { return @known }
  let @thorough = @mode in ["thorough-alone", "thorough-negotiated"]
  let @found = find-schedule(@job.scenario, @job.index, @thorough, @mode in ["light-negotiated", "thorough-negotiated"])
  # The bound counts on mean qualities, so a schedule that keeps the better of two tries can pass it by a little.
  let @rating = min(@found.quality, @job.bound)
  return add run(
    job: @job, mode: @mode, schedule: @found, rating: @rating, took: 1s * @found.effort / effort-of-a-tick()
  )
}

## A new scenario's jobs.
fn draw-jobs(@learn: bool) -> [job] {
  let @scenario = random-scenario(floor(random() * 1e15))
  for @index in range(0, len(@scenario)) {
    let @bound = quality-upper-bound(@scenario[@index])
    let @features = task-features(@scenario, @index)
    add job(scenario: @scenario, index: @index, bound: @bound, features: @features, deadline: now, learn: @learn)
  }
  return [@job for @job: job(scenario: @scenario)]
}
