# A plant monitor: it watches sensors, raises and clears alarms, and drops its routine work to diagnose them.
#
#   opportune run main.dsl
#   opportune run main.dsl --input reading=series.csv --time-field timestamp
#
# `monitor.dsl` is the whole agent. This file adds a simulated machine for when there is no input, and the tests.

use "monitor.dsl"
use "simulation.dsl"

object model: sensor(name: "the simulated machine")

## It gives way as soon as a real sensor is heard.
plan demonstrate {
  until signal(sensor: @sensor) and @sensor != model
  steps {
    wait 1h
    note("no readings have come, so here is a simulated machine")
    schedule-incidents()
    while now < simulator.length {
      sample-model()
      wait simulator.period
    }
    emit input-ended
  }
}

start demonstrate

action retire-model {
  when @s: signal(sensor: model) and not demonstrate()
  immediate
  effect {
    remove @s
    for @alarm: alarm(sensor: model) { remove @alarm }
  }
}

fn sample-model() {
  let @reading = measure(now)
  if let @value = @reading { emit reading(sensor: model, value: @value) }
}

# ---- Tests ----

## Hourly readings of 49 and 51 by turns, plus `@offset`: the mean is 50 and the standard deviation 1.
fn feed(@from: time, @to: time, @offset: number) {
  for @hour in range(round(@from / 1h), round(@to / 1h)) {
    emit reading(value: 49 + 2 * (@hour % 2) + @offset) after @hour * 1h - now
  }
}

test "a window forgets values as they grow old" {
  for @d: demonstrate { stop @d }
  let @w = add window(span: 1h)
  slide(@w, 1_000_000_010)
  run for 40min
  slide(@w, 1_000_000_020)
  expect average(@w) == 1_000_000_015 and spread(@w) == 5
  run for 40min
  expect @w.size == 1 and average(@w) == 1_000_000_020 and spread(@w) == 0
}

test "nothing is judged during the warm-up" {
  feed(0s, 1d, 0)
  feed(1d, 2d, 100)
  run to 1d + 3h
  expect not alarm()
}

test "debounce: an excursion is raised only once it has lasted" {
  feed(0s, 100h, 0)
  feed(100h, 110h, 20)
  run to 101h
  expect possible raise-excursion on machine
  expect not excursion()
  run to 100h + machine.debounce + 1min
  expect excursion(sensor: machine)
}

test "debounce: short spikes do not add up" {
  feed(0s, 300h, 0)
  for @hour in [300, 303, 306] {
    feed(@hour * 1h, (@hour + 1) * 1h, 20)
    feed((@hour + 1) * 1h, (@hour + 3) * 1h, 0)
  }
  run to 306h + 59min
  expect possible raise-excursion
  expect not alarm()
  run to 308h + 30min
  expect impossible raise-excursion
  expect not alarm()
}

test "an excursion clears itself, but not while the signal is only just under the limit" {
  feed(0s, 300h, 0)
  feed(300h, 304h, -20)
  for @hour in range(304, 308) { emit reading(value: 47.5) after @hour * 1h }
  feed(308h, 312h, 0)
  run to 307h + 30min
  expect excursion() and signal(deviation: @deviation) and abs(@deviation) < machine.raise-above
  run to 311h
  expect not alarm()
}

test "one wild value does not blind the monitor" {
  feed(0s, 100h, 0)
  feed(100h, 101h, 9999)
  feed(101h, 120h, 0)
  feed(120h, 130h, 10)
  run to 125h
  expect excursion()
}

test "a flat signal is no alarm, and a step from it is" {
  for @hour in range(0, 110) { emit reading(value: if @hour < 100 then 0 else 1) after @hour * 1h }
  run to 99h
  expect not alarm()
  run to 104h
  expect excursion()
}

test "a missing heartbeat is timed by the sensor's own period, and clears with the next reading" {
  for @minute in [0, 2, 4, 20] { emit reading(value: 50) after @minute * 1min }
  run to 10min
  expect not silence()
  run to 12min
  expect silence(sensor: machine)
  run to 21min
  expect not silence()
}

test "a silence is blamed on the sensor if others still report" {
  let @other = add sensor(name: "other")
  emit reading(sensor: @other, value: 7)
  feed(0s, 6h, 0)
  run to 4h
  expect printed "0d 03:30\tALARM: silence of other", "0d 03:30\tdiagnosing the silence of other; routine work waits",
    "0d 03:45\tdiagnosis: others still report, so suspect other itself"
}

test "the first reading of a time stands" {
  emit reading(value: 50)
  emit reading(value: 90)
  run for 1min
  expect @s: signal(repeats: 1) and average(@s.recent) == 50
}

test "diagnosis pre-empts the round, which then goes on" {
  feed(0s, 119h, 0)
  for @hour in range(119, 130) { emit reading(value: 71) after @hour * 1h }
  run to 119h
  expect printed "1d 03:00\tround done in 180 min", "2d 03:00\tround done in 180 min",
    "3d 03:00\tround done in 180 min", "4d 03:00\tround done in 180 min"
  run to 124h + 1min
  # The inspection under way is finished first. The other three wait for the hour that the diagnosis takes.
  expect printed "5d 00:30\tALARM: excursion of machine",
    "5d 00:45\tdiagnosing the excursion of machine; routine work waits",
    "5d 01:45\tdiagnosis: machine is high at 71, and steady", "5d 04:00\tround done in 240 min"
}

test "an alarm that clears during its diagnosis gets no verdict" {
  feed(0s, 100h, 0)
  feed(100h, 102h, 20)
  for @hour in range(102, 104) { emit reading(value: 50) after @hour * 1h }
  run to 101h + 45min
  expect diagnose() and not decision(name: "routine")
  run to 102h + 1min
  expect not diagnose() and decision(name: "routine")
}

test "the end of the input is not a silence" {
  feed(0s, 2h, 0)
  emit input-ended after 1h
  run
  expect printed "0d 01:00\tend of the readings; open alarms: 0"
}

test "the simulated machine has a glitch that is ignored, then an excursion and an outage" {
  run to 4d + 11h + 45min
  expect signal(sensor: model) and not alarm()
  run to 6d + 3h
  expect excursion(diagnosed: true)
  run to 8d + 12h
  expect silence(diagnosed: true) and not excursion()
}

test "the simulated machine gives way to a late feed" {
  feed(3h, 9h, 0)
  run to 8h
  expect count(signal()) == 1 and signal(sensor: machine) and not alarm()
}
