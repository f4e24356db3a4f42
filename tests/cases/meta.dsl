# `std/meta`, through a quick mode that does well only on easy questions, and a slow, external one.

use std/meta

concept question is problem { label: text, hard: bool, trap: bool = false }

action answer @problem: question is solve
action guess @problem is answer {
  takes 1s
  effect { return solution(quality: if @problem.hard or @problem.trap then 0.2 else 1, answer: "a guess") }
}
action consult @problem is answer { external }

action report-run { on added @run: consult; immediate; effect { print "{now}: consult {@run.problem.label}" } }

plan ask @question: question {
  immediate
  steps {
    try {
      do think about @question -> @best
      print "{now}: {@question.label}: {@best.answer} from {@best.mode}"
    } else @why { print "{now}: {@question.label}: {@why}" }
  }
}

fn pose(@label: text, @hard: bool, @time: time) -> question {
  let @features = [feature(name: "hard", value: if @hard then 1 else 0)]
  let @question = add question(label: @label, hard: @hard, features: @features, deadline: now + @time)
  start ask @question
  return @question
}

# As if both modes had run on 50 easy and 50 hard questions.
fn teach() {
  let @all = range(0, 100)
  let @guesses = [outcome(values: [@n % 2], quality: 1 - 0.8 * (@n % 2), seconds: 1) for @n in @all]
  add experience(mode: "guess", format: 1, features: ["hard"], outcomes: @guesses)
  let @advice = [outcome(values: [@n % 2], quality: 0.9, seconds: 10) for @n in @all]
  add experience(mode: "consult", format: 1, features: ["hard"], outcomes: @advice)
}

fn advice() -> solution = solution(quality: 0.9, answer: "advice")
fn outcomes(@mode: text) -> int = sum(len(@own) for experience(mode: @mode, outcomes: @own))

concept answered { number: int, quality: number, took: time }

# Easy and hard questions by turns, each with time for just one mode.
plan work-through @count: int {
  steps {
    for @n in range(0, @count) {
      let @features = [feature(name: "hard", value: @n % 2)]
      let @question = add question(label: "", hard: @n % 2 == 1, features: @features, deadline: now + 10.5s)
      let @began = now
      do think about @question -> @best
      add answered(number: @n, quality: @best.quality, took: now - @began)
    }
  }
}

test "from nothing, it learns to do better than either mode, in less time than the slow one" {
  stub consult = advice() after 10s
  start work-through 200
  run
  let @late = [@own for @own: answered and @own.number >= 100]
  expect len(@late) == 100 and sum(@own.quality for @own in @late) > 90 and sum(@own.took for @own in @late) < 600s
}

test "training runs every mode, and gives each a profile" {
  stub consult = advice() after 10s
  let @question = add question(label: "q", hard: true, deadline: 0s, bound: 2)
  expect predicted(@question, "guess") == none
  start train on @question
  run
  expect predicted(@question, "guess") == profile(quality: 0.2, seconds: 1, type: "1L")
  expect predicted(@question, "consult") == profile(quality: 1, seconds: 10, type: "5L")
}

test "after a poor result it tries another mode, and learns from both" {
  stub consult = advice() after 10s
  teach()
  set pose("trap", false, 20s).trap = true
  run
  expect printed "1s: consult trap", "11s: trap: advice from consult"
  expect [outcomes("guess"), outcomes("consult")] == [101, 101]
}

test "a solution that comes just at the deadline counts" {
  stub consult = advice() after 10s
  teach()
  pose("hard", true, 10s)
  run
  expect printed "0s: consult hard", "10s: hard: advice from consult"
}

test "at the deadline the best so far is given, and the mode that was cut off is known to be slow" {
  stub consult = advice() after 1h
  let @question = pose("hard", true, 5s)
  run
  expect printed "1s: consult hard", "5s: hard: a guess from guess"
  expect not consult() and let @profile = predicted(@question, "consult") and @profile.seconds > 4
}

test "with no solution by the deadline, it fails then" {
  pose("rushed", true, 0.5s)
  run
  expect printed "0.5s: rushed: its deadline came before any solution"
}

test "a problem that is not worth its time is dropped" {
  teach()
  set pose("dear", true, 1min).cost = 0.5
  run
  expect printed "0s: dear: no mode can solve it in a time that is worth it"
}

test "of two problems with time for one, the more valuable is solved" {
  teach()
  set pose("petty", false, 1.5s).cost = 0.01
  set pose("weighty", false, 1.5s).bound = 1.04
  run
  expect printed "1s: petty: no mode can solve it in a time that is worth it", "1s: weighty: a guess from guess"
}

test "an urgent arrival interrupts an attempt, which is made again later" {
  stub consult = advice() after 10s
  teach()
  set pose("hard", true, 1min).cost = 0.01
  run for 3s
  pose("urgent", false, 2s)
  run
  expect printed "0s: consult hard", "4s: urgent: a guess from guess", "4s: consult hard",
    "14s: hard: advice from consult"
}

test "an arrival that can wait does not" {
  stub consult = advice() after 10s
  teach()
  set pose("hard", true, 1min).cost = 0.01
  run for 3s
  pose("patient", false, 1min)
  run
  expect printed "0s: consult hard", "10s: hard: advice from consult", "11s: patient: a guess from guess"
}

test "when the deadline comes nearer, it turns to the quick mode" {
  stub consult = advice() after 10s
  teach()
  let @question = pose("hard", true, 10.5s)
  run for 3s
  set @question.deadline = 5s
  run
  expect printed "0s: consult hard", "4s: hard: a guess from guess"
}

test "when the deadline recedes, it has time for the slow one" {
  stub consult = advice() after 10s
  teach()
  let @question = pose("hard", true, 2s)
  run for 0.5s
  set @question.deadline = 20s
  run
  expect printed "1s: consult hard", "11s: hard: advice from consult"
}

test "removing a problem stops the work on it" {
  stub consult = advice() after 10s
  teach()
  let @question = pose("hard", true, 10.5s)
  run for 1s
  remove @question
  run
  expect printed "0s: consult hard", "1s: hard: fail when"
  expect now == 1s and not decision()
}

concept riddle is problem
plan stumble @problem: riddle is solve { steps { wait 1s; fail "no idea" } }

plan puzzle { steps { try { do think about (add riddle(deadline: now + 1min)) } else @why { print @why } } }

test "only the modes for a problem's concept are tried, and a failure is learned and handed up" {
  start puzzle
  run
  expect printed "stumble failed: no idea"
  expect [@own for experience(outcomes: @own)] == [[outcome(values: [], quality: 0, seconds: 1)]]
}

test "a quality above the bound fails the problem, and is not learned" {
  set pose("easy", false, 1min).bound = 0.5
  run
  expect printed "1s: easy: guess gave a quality of 1, but that must be from 0 to the `bound`, 0.5"
  expect not experience()
}

concept note { problems: int }
action take-note { on policy-approximated(problems: @problems); immediate; effect { add note(problems: @problems) } }

test "with many problems it says that the policy is approximate, and past 100 it refuses" {
  teach()
  for @_ in range(0, 101) { pose("q", false, 1.5s) }
  run for 0.5s
  expect printed "0s: q: at most 100 problems can be thought about at once"
  expect note(problems: 100)
}

test "it keeps the last 1,000 outcomes" {
  stub consult = advice() after 10s
  let @old = [outcome(values: [0], quality: 1, seconds: 1 + @n / 1e4) for @n in range(0, 1000)]
  add experience(mode: "guess", format: 1, features: ["hard"], outcomes: @old)
  pose("easy", false, 2s)
  run
  expect experience(mode: "guess", outcomes: @kept) and len(@kept) == 1000 and @kept[0] == @old[1]
}

agent expert {
  action recall @problem is solve { takes 2s; effect { return solution(quality: 1, answer: "memory") } }
  plan advise -> text {
    steps {
      do think about (add problem(deadline: now + 1min)) -> @best
      return "{@best.answer} by {@best.mode}, with {count(experience())} mode known"
    }
  }
}
plan refer { steps { let @expert = add expert(); do advise by @expert -> @advice; print @advice } }

test "an agent has modes and experience of its own" {
  start refer
  run
  expect printed "memory by recall, with 1 mode known"
  expect not experience()
}
