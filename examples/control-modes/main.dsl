# The control modes of Hayes-Roth's "Opportunistic Control of Action in Intelligent Agents", and a skier who moves
# between them as the weather and the gates change. `slope.dsl` has the task, and `modes.dsl` the modes.
#
# Facts can give other `stretch`es, and a `drill` that holds the skier to one mode.

use "modes.dsl"

concept drill { mode: text }
concept log { mode: text }
output event finished { time: time, looks: int, studies: int, falls: int, misses: int }

# ---- Control knowledge ----

## `surprise` is the recent share of sensed lines whose snow was not as mapped.
concept judgement { surprise: number = 0 }
object experience: judgement

action note-surprise {
  on sensed(as-mapped: @as-mapped)
  immediate
  effect { set experience.surprise += ((if @as-mapped then 0 else 1) - experience.surprise) / 12 }
}

## Snow that is drawn anew is as mapped 4 times in 10, by chance.
fn uncertainty() -> number = min(1, experience.surprise / 0.6)
fn constraint(@leg: leg) -> number = 1 - (@leg.right - @leg.left) / (lanes() - 1)

## The nearer a mode's home is to the situation, the better.
modifier suitably for @mode: descend =
  if drill(mode: @name) then (if @mode.name == @name then 100 else 0) else
  100 - 40 * (square(@mode.uncertainty - uncertainty()) + square(@mode.constraint - constraint(@mode.leg)))

fn square(@x: number) -> number = @x * @x

# ---- The run ----

plan race {
  steps {
    if not stretch() { usual-course() }
    for @stretch: stretch and @_ in range(0, @stretch.legs) { lay-leg(@stretch) }
    for @leg: leg { do suitably descend @leg }
    do finish
  }
}
start race

fn usual-course() {
  add stretch(legs: 3, uncertainty: 0, gate-width: 7)
  add stretch(legs: 3, uncertainty: 0, gate-width: 1)
  add stretch(legs: 4, uncertainty: 1, gate-width: 1)
  add stretch(legs: 3, uncertainty: 1, gate-width: 7)
  add stretch(legs: 3, uncertainty: 0.4, gate-width: 4)
}

action announce {
  on added @mode: descend(leg: @leg)
  immediate
  effect {
    add log(mode: @mode.name)
    let @seen = "gate {@leg.right - @leg.left + 1} wide, {round(100 * uncertainty())}% uncertain"
    print "{now}\tleg {@leg.number + 1}\t{@seen}\t{@mode.name}"
  }
}

action finish {
  effect {
    emit finished(time: now, looks: skier.looks, studies: skier.studies, falls: skier.falls, misses: skier.misses)
  }
}

test "on the usual course the skier goes through all five modes" {
  run
  let @modes = [@mode for log(mode: @mode)]
  expect skier.ahead == count(section())
  expect [@modes[0], @modes[3], @modes[9], @modes[12]] == ["dead-reckoning", "planning", "reaction", "reflex"]
  expect "strategic" in @modes
}

test "planning studies all and never looks" {
  add drill(mode: "planning")
  run
  expect skier.studies == count(section()) and skier.looks == 0
}

test "reaction studies all and always looks" {
  add drill(mode: "reaction")
  run
  expect skier.studies == count(section()) and skier.looks == count(section())
}

test "dead reckoning does neither, and still makes every gate" {
  add drill(mode: "dead-reckoning")
  run
  expect skier.ahead == count(section()) and skier.studies + skier.looks + skier.misses == 0
}

test "reflex always looks, and sees gates too late" {
  add drill(mode: "reflex")
  run
  expect skier.studies == 0 and skier.looks == count(section()) and skier.misses > 0
}

test "the strategic mode does some of each" {
  add drill(mode: "strategic")
  run
  expect skier.studies == count(section()) / 2 and skier.looks == count(section(exposed: true))
}
