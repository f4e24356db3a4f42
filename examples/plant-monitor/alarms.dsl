# Alarms are objects. Each is added with the condition that ends it, so no action has to clear it.

use "log.dsl"
use "sensors.dsl"

concept alarm { sensor: sensor, kind: text, diagnosed: bool = false }
concept excursion is alarm { kind: text = "excursion" }
concept silence is alarm { kind: text = "silence" }

output event raised { kind: text, sensor: sensor, at: time }
output event cleared { kind: text, sensor: sensor, at: time }

## Alarms never wait for other work.
action alert { immediate }

## `after` is the debounce: if the `when` stops holding meanwhile, the action is withdrawn and the wait starts over.
action raise-excursion on @sensor: sensor is alert {
  when @s: signal(sensor: @sensor) and abs(@s.deviation) > @sensor.raise-above and heartbeat(sensor: @sensor) and
    not excursion(sensor: @sensor)
  after @sensor.debounce
  effect {
    # It clears well below where it was raised, so a signal near the limit gives one alarm and not many.
    add excursion(sensor: @sensor) until abs(@s.deviation) < @sensor.clear-below
  }
}

action raise-silence on @sensor: sensor is alert {
  on removed heartbeat(sensor: @sensor)
  when signal(sensor: @sensor)
  effect { add silence(sensor: @sensor) until heartbeat(sensor: @sensor) }
}

action announce is alert {
  on added alarm(kind: @kind, sensor: @sensor)
  effect {
    note("ALARM: {@kind} of {@sensor.name}")
    emit raised(kind: @kind, sensor: @sensor, at: now)
  }
}

action stand-down is alert {
  on removed alarm(kind: @kind, sensor: @sensor)
  effect {
    note("the {@kind} of {@sensor.name} is over")
    emit cleared(kind: @kind, sensor: @sensor, at: now)
  }
}
