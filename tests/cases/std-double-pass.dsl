# `std/double-pass`, on a boat. Each test is the weather: it sends the percepts.

use std/double-pass

event weather is percept { wind: number = 0, storm: bool = false, fog: bool = false }

agent boat is double-pass-agent {
  thinking-time: time = 2s
  concept conditions { wind: number = 0, storm: bool = false, fog: bool = false }
  object seen, assessed: conditions
  object fair-wind: standard-situation(features: [feature(name: "wind", low: 60, tolerance: 20)])

  action look is sense {
    on weather(wind: @wind, storm: @storm, fog: @fog)
    effect { set seen.wind = @wind; set seen.storm = @storm; set seen.fog = @fog }
  }
  action judge is assess {
    effect { set assessed.wind = seen.wind; set assessed.storm = seen.storm; set assessed.fog = seen.fog }
  }
  action forecast -> [situation] is survey {
    effect {
      return [
        situation(measures: [measure(name: "wind", value: seen.wind / 2)], partner: self),
        situation(measures: [measure(name: "wind", value: seen.wind)], partner: main)
      ]
    }
  }

  plan travel is behave {
    when not assessed.storm and not assessed.fog
    until assessed.storm or assessed.fog
    steps { while true { do move reconsider executor.margin } }
  }
  plan shelter is behave { when assessed.storm; until not assessed.storm; steps { while true { do keep "anchor" } } }

  action move is option
  plan row is move { priority 30; steps { while true { do keep "row" } } }
  plan sail is move { priority assessed.wind; steps { while true { do keep "sail" } } }
  plan fly is move {
    when desire(case: fair-wind)
    priority 200
    steps { do once "hoist"; while true { do keep "fly" } }
  }

  plan keep @deed: text is leaf { steps { for @_ in range(0, 3) { wait until due(); do perform @deed } } }
  plan once @deed: text is leaf { steps { do perform @deed } }
  action perform @deed: text is skill { effect { print "{now} {@deed}" } }
}
object ark: boat

fn blow(@winds: [number]) {
  for @n in range(0, len(@winds)) { emit weather(wind: @winds[@n]) to ark after @n * 1s }
}

test "one skill runs for each percept, and none without" {
  run for 5s
  blow([0, 0])
  run
  expect printed "5s row", "6s row"
}

test "the top level changes in the tick of the news, in the middle of a leaf" {
  blow([0])
  emit weather(storm: true) to ark after 1s
  emit weather to ark after 2s
  run
  expect printed "0s row", "1s anchor", "2s row"
}

test "with leaf-only it changes when the leaf has ended" {
  agent ark
  set executor.leaf-only = true
  agent main
  blow([0])
  for @n in range(1, 4) { emit weather(storm: true) to ark after @n * 1s }
  run
  expect printed "0s row", "1s row", "2s row", "3s anchor"
}

test "a rival must be better by more than the margin" {
  blow([25, 40, 41, 20, 19])
  run
  expect printed "0s row", "1s row", "2s sail", "3s sail", "4s row"
}

test "with no margin the choice follows each gust" {
  agent ark
  set executor.margin = 0
  agent main
  blow([29, 31, 29, 31])
  run
  expect printed "0s row", "1s sail", "2s row", "3s sail"
}

test "the executor acts while the deliberator thinks, and then takes up its desire" {
  blow([58, 58, 58, 58])
  run for 1s
  agent ark
  expect deliberator.thinking and not desire()
  run for 2s
  expect desire(case: fair-wind, partner: main, similarity: 0.9)
  run
  expect printed "0s sail", "1s sail", "2s hoist", "3s fly"
}

test "a desire is as old as its survey, and goes when a later one does not bear it out" {
  blow([60, 0, 0, 0, 0])
  run for 3s
  agent ark
  expect desire() and seen.wind == 0
  run
  expect not desire()
}

test "a situation below the threshold gives no desire" {
  blow([54, 54, 54, 54])
  run
  agent ark
  expect not desire() and sail()
}

test "with no option at the root it waits for news" {
  emit weather(fog: true) to ark
  emit weather to ark after 1s
  run
  expect printed "1s row"
}
