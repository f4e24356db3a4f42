# Perception: readings become what the monitor believes of each sensor.

use std/math
use "windows.dsl"

## The settings are times and standard deviations, so they fit any unit and any period of up to an hour or so.
concept sensor {
  key name: text
  recent-span: time = 1h
  baseline-span: time = 14d
  warm-up: time = 3d
  raise-above: number = 3
  clear-below: number = 1.5
  debounce: time = 90min
  ## This many periods with no reading are a silence.
  patience: number = 3.5
}

object machine: sensor(name: "machine")

## A file with no `sensor` column is about the machine.
event reading { sensor: sensor = machine, value: number }

## What is known of a sensor that has been heard.
concept signal {
  key sensor: sensor
  recent: window
  baseline: window
  value: number
  heard: time
  period: time?
  ## How far the recent mean is from the baseline's, in the baseline's standard deviations.
  deviation: number = 0
  repeats: int = 0
}

## Each reading renews it, so it lapses only if the sensor falls silent.
concept heartbeat { key sensor: sensor }

## Immediate, so that a busy agent still takes each reading at its own time.
action perceive {
  on reading(sensor: @sensor, value: @value)
  immediate
  effect {
    if not signal(sensor: @sensor) {
      let @recent = add window(span: @sensor.recent-span)
      let @baseline = add window(span: @sensor.baseline-span)
      update(add signal(sensor: @sensor, recent: @recent, baseline: @baseline, value: @value, heard: now), @value)
    } else if @s: signal(sensor: @sensor) and @s.heard < now {
      learn-period(@s, now - @s.heard)
      update(@s, @value)
    } else if @s: signal(sensor: @sensor) {
      # When a logger's clock steps back, its records arrive all at once. Taken as news they would crowd the recent
      # window and shorten the period, so the first reading of a time stands and the rest are only counted.
      set @s.repeats += 1
    }
  }
}

## A moving average of the gaps, in which an outage counts for no more than the longest wait.
private fn learn-period(@s: signal, @gap: time) {
  let @period = @s.period ?? @gap
  set @s.period = @period + (min(@gap, @s.sensor.patience * @period) - @period) / 8
}

private fn update(@s: signal, @value: number) {
  set @s.value = @value
  set @s.heard = now
  add heartbeat(sensor: @s.sensor) lasting @s.sensor.patience * (@s.period ?? 1h)

  if @s.baseline.size * (@s.period ?? 0s) < @s.sensor.warm-up {
    slide(@s.recent, @value)
    slide(@s.baseline, @value)
    set @s.deviation = 0
    return
  }

  let @normal = average(@s.baseline)
  let @unit = max(spread(@s.baseline), 1e-9 * max(1, abs(@normal)))  # A flat signal has no spread to divide by.
  # One wild value, such as an error code of 9999, must not widen the baseline and blind the monitor for weeks.
  let @reach = 2 * @s.sensor.raise-above * @unit
  let @held = clamp(@value, @normal - @reach, @normal + @reach)
  slide(@s.recent, @held)
  slide(@s.baseline, @held)
  set @s.deviation = (average(@s.recent) - @normal) / @unit
}
