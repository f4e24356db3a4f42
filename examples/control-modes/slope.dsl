# The task and the domain actions, which all modes share. Nothing here says what to do.
#
# A skier descends legs of eight sections, each with seven lines side by side, and can move one lane a section.
# Each leg ends in a gate. The skier has a map of the snow, which the weather has made more or less wrong.

use std/math

## Part of the course. `uncertainty` is the share of its snow that the weather has drawn anew since the map was made.
concept stretch { legs: int, uncertainty: number, gate-width: int }

concept snow { time: time }
object packed: snow(time: 1s)
object powder: snow(time: 2s)
object rocks: snow(time: 6s)

## What all else costs.
concept tariff { look: time = 400ms, study: time = 200ms, missed-gate: time = 10s }
object cost: tariff

fn lanes() -> int = 7
fn leg-length() -> int = 8

## Its gate spans the lanes from `left` to `right`.
concept leg { key number: int, left: int, right: int }

## `to-gate` counts the sections that follow in its leg. The map shows which ones are `exposed` to the weather.
concept section { key number: int, leg: leg, to-gate: int, exposed: bool, seen: bool = false, studied: bool = false }

## No plan reads `actual`. `to-go` is the least time from its end through the gate by the map, once that is studied.
concept line { key section: section, key lane: int, believed: snow, actual: snow, to-go: time = 0s }

## `ahead` is the number of the next section.
concept athlete { ahead: int = 0, lane: int = 3, looks: int = 0, studies: int = 0, falls: int = 0, misses: int = 0 }
object skier: athlete

## The skier has seen or felt the snow of a line for the first time.
event sensed { as-mapped: bool }

# ---- The world ----

private fn random-snow() -> snow {
  let @draw = random()
  return if @draw < 0.55 then packed else if @draw < 0.8 then powder else rocks
}

fn lay-leg(@stretch: stretch) {
  let @left = random-int(0, lanes() - @stretch.gate-width + 1)
  let @leg = add leg(number: count(leg()), left: @left, right: @left + @stretch.gate-width - 1)
  for @place in range(1, leg-length() + 1) {
    let @section =
      add section(number: count(section()), leg: @leg, to-gate: leg-length() - @place, exposed: chance(0.5))
    # The two risks average to the uncertainty, and meet at its ends.
    let @u = @stretch.uncertainty
    let @risk = if @section.exposed then @u * (2 - @u) else @u * @u
    for @lane in range(0, lanes()) {
      let @mapped = random-snow()
      let @anew = random-snow()
      add line(section: @section, lane: @lane, believed: @mapped, actual: if chance(@risk) then @anew else @mapped)
    }
  }
}

# ---- What the skier knows ----

## How many lanes lie between a lane and the leg's gate.
fn off-gate(@leg: leg, @lane: int) -> int = max(0, @leg.left - @lane, @lane - @leg.right)

fn misses-gate(@line: line) -> bool = @line.section.to-gate == 0 and off-gate(@line.section.leg, @line.lane) > 0

fn is-behind(@leg: leg) -> bool = not section(number: skier.ahead, leg: @leg)

## Where the skier can go in a section, from a lane of the one before.
fn reach(@section: section, @lane: int) -> [line] =
  [@line for @line: line(section: @section) and abs(@line.lane - @lane) <= 1]

fn prospect(@line: line) -> time = @line.believed.time + @line.to-go

private fn sense(@line: line) {
  emit sensed(as-mapped: @line.believed == @line.actual)
  set @line.believed = @line.actual
}

# ---- What the skier can do ----

## Preparation: one step of dynamic programming over the map, from the gate upwards.
action study @section: section {
  when section(number: skier.ahead, leg: @leg) and @section: section(leg: @leg, studied: false)
  when @section.to-gate == 0 or section(number: @section.number + 1, studied: true)
  takes cost.study
  effect {
    for @line: line(section: @section) {
      if @section.to-gate > 0 and @below: section(number: @section.number + 1) {
        set @line.to-go = min(prospect(@next) for @next in reach(@below, @line.lane)) ?? 0s
      } else if misses-gate(@line) {
        set @line.to-go = cost.missed-gate
      }
    }
    set @section.studied = true
    set skier.studies += 1
  }
}

## Monitoring: shows the real snow of the lines within reach.
action look at @section: section {
  when @section: section(number: skier.ahead, seen: false)
  takes cost.look
  effect {
    for @line in reach(@section, skier.lane) { sense(@line) }
    set @section.seen = true
    set skier.looks += 1
  }
}

action ski @line: line {
  when @section: section(number: skier.ahead) and @line: line(section: @section) and abs(@line.lane - skier.lane) <= 1
  takes @line.actual.time + (if misses-gate(@line) then cost.missed-gate else 0s)
  effect {
    if not @section.seen { sense(@line) }
    if @line.actual == rocks { set skier.falls += 1 }
    if misses-gate(@line) { set skier.misses += 1 }
    set skier.lane = @line.lane
    set skier.ahead += 1
  }
}

# ---- The words that plans use ----

modifier exposed for @section: section = @section.exposed
modifier lower for @section: section = @section.to-gate < leg-length() / 2

modifier quick for @line: line = 100 - @line.believed.time / 1s
## Counts a missed gate, but only one that is in the very next section.
modifier safe for @line: line = 100 - (@line.believed.time + (if misses-gate(@line) then cost.missed-gate else 0s)) / 1s
## The gate can still be reached from it.
modifier homing for @line: line = off-gate(@line.section.leg, @line.lane) <= @line.section.to-gate
modifier promising for @line: line = 100 - prospect(@line) / 1s
