# The monitor's own work, and the control plan that shares its time between routine and diagnosis.

use "alarms.dsl"

# ---- Routine: a daily round, one station at a time ----

concept station
object pumps: station
object valves: station
object filters: station
object bearings: station

action routine { }

action inspect @station: station is routine { takes 45min; effect { } }

plan make-round is routine {
  on every 1d
  steps {
    let @began = now
    for @station: station { do inspect @station }
    note("round done in {round((now - @began) / 1min)} min")
  }
}

# ---- Diagnosis ----

action diagnosis of @alarm: alarm { }

## An alarm that clears meanwhile needs no verdict.
plan diagnose @alarm is diagnosis {
  on added @alarm: alarm
  until not alarm(sensor: @alarm.sensor, kind: @alarm.kind)
  steps {
    note("diagnosing the {@alarm.kind} of {@alarm.sensor.name}; routine work waits")
    do examine @alarm -> @verdict
    note("diagnosis: {@verdict}")
    set @alarm.diagnosed = true
  }
}

## Each kind of alarm has its own way to be examined, and `do` finds the one that fits.
action examine @alarm: alarm -> text is diagnosis { on request }

plan watch-trend of @alarm: excursion -> text is examine {
  when @s: signal(sensor: @alarm.sensor)
  steps {
    let @before = @s.value
    wait 1h
    let @side = if @s.deviation > 0 then "high" else "low"
    let @outward = (@s.value - @before) * sign(@s.deviation)
    let @margin = if @s.baseline.size > 0 then spread(@s.baseline) else 0
    let @trend = if @outward > @margin then "getting worse" else if @outward < -@margin then "recovering" else "steady"
    return "{@alarm.sensor.name} is {@side} at {round(10 * @s.value) / 10}, and {@trend}"
  }
}

action check-link of @alarm: silence -> text is examine {
  takes 15min
  effect {
    if heartbeat() { return "others still report, so suspect {@alarm.sensor.name} itself" }
    return "no sensor reports, so suspect the link or the logger"
  }
}

# ---- The control plan ----

## `only` keeps routine work out even while a diagnosis is just waiting. The round goes on afterwards where it was.
plan supervise {
  steps {
    while true {
      focus routine until alarm(diagnosed: false)
      focus only diagnosis until not alarm(diagnosed: false)
    }
  }
}

start supervise

## The end of a file is not a silence. The priorities let the last reading's alarms out first, and halt last.
action sign-off {
  on input-ended
  immediate
  priority -1
  effect {
    for @s: signal and @s.repeats > 0 {
      note("ignored {@s.repeats} readings of {@s.sensor.name} at times already past")
    }
    note("end of the readings; open alarms: {count(alarm())}")
    for @root: decision(parent: none) { stop @root }
  }
}

action exit { on input-ended; immediate; priority -2; effect { halt } }
