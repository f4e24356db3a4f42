# Robots under `std/coordination` that join late, break down, take over goals, or cannot get there.
use "trial.dsl"

concept last-trial { result: result }

plan try-out @errands: [errand] in @rows: [text] {
  steps {
    do trial on (terrain(rows: @rows)) of @errands with (method()) for 1h -> @result
    add last-trial(result: @result)
    for @index in range(0, len(@errands)) and @fate in @result.fates and @fate.robot == @index {
      print "{@index} {@fate.outcome}"
    }
  }
}

fn rooms() -> [text] = ["....@....", ".........", "....@....", "........."]
fn at(@x: int, @y: int) -> cell = cell(x: @x, y: @y)
fn trip(@x: int, @y: int, @to-x: int, @to-y: int) -> errand = errand(from: at(@x, @y), to: at(@to-x, @to-y))
fn went-smoothly() -> bool = last-trial(result: @result) and @result.ended and @result.bounces == 0
fn crossed(@robot: int, @square: cell) -> bool =
  last-trial(result: @result) and @stride in @result.strides and @stride.robot == @robot and @stride.to == @square

concept tally { rough: int = 0, runs: int = 0 }
object score: tally

# Robot 0 or 1 breaks down, or robot 2 joins, at each tick from the first bid until after the last move.
plan disturb-at-every-tick @breaks: int {
  steps {
    for @tick in range(1, 30) {
      let @errands = [
        errand(from: at(0, 1), to: at(8, 0), fails: if @breaks == 0 then @tick * 1s else none),
        errand(from: at(8, 1), to: at(0, 0), fails: if @breaks == 1 then @tick * 1s else none),
        errand(from: at(2, 1), to: at(8, 3), late: if @breaks < 0 then @tick * 1s else 0s)
      ]
      do trial on (terrain(rows: rooms())) of @errands with (method()) for 1h -> @result
      let @arrived = count(@fate in @result.fates and @fate.outcome == "achieved" and @fate.robot != @breaks)
      if not @result.ended or @arrived < (if @breaks < 0 then 3 else 2) { print "at {@tick}: {@result.fates}" }
      if @result.bounces > 0 { set score.rough += 1 }
      set score.runs += 1
    }
  }
}

test "a robot may join at any time, and nothing collides" {
  start disturb-at-every-tick (-1)
  run
  expect printed nothing
  expect score.runs == 29 and score.rough == 0
}

test "the superior or an inferior may break down at any time, and the rest arrive" {
  start disturb-at-every-tick 0
  run
  start disturb-at-every-tick 1
  run
  expect printed nothing
  expect score.runs == 58
}

test "a robot that fell silent before all set off is not run into" {
  start try-out ([errand(from: at(4, 1), to: at(8, 0), fails: 2s), trip(0, 1, 8, 1)]) in (rooms())
  run
  expect printed "1 achieved"
  expect went-smoothly() and crossed(1, at(4, 3))
}

test "a robot takes over a goal that lies on its way" {
  start try-out ([errand(from: at(8, 3), to: at(1, 1), transferable: true), trip(0, 1, 3, 0)]) in (rooms())
  run
  expect printed "0 handed-over", "1 achieved", "1 achieved"
  expect went-smoothly() and crossed(1, at(1, 1)) and not crossed(0, at(7, 3))
}

test "a goal comes back to its owner if the taker falls silent" {
  start try-out (
    [errand(from: at(8, 3), to: at(1, 1), transferable: true), errand(from: at(0, 1), to: at(3, 0), fails: 8s)]
  ) in (rooms())
  run
  expect printed "0 handed-over", "0 achieved"
}

test "a superior that would park in the only door goes second" {
  start try-out ([trip(3, 0, 2, 0), trip(0, 1, 4, 0)]) in (["@....", "..@.."])
  run
  expect printed "0 achieved", "1 achieved"
  expect went-smoothly()
}

test "what cannot be done is reported as impossible" {
  let @errands =
    [trip(0, 0, 4, 0), trip(0, 0, 1, 1), trip(3, 0, 1, 1), trip(1, 0, 2, 2), trip(2, 0, 2, 2), trip(0, 2, 9, 9)]
  start try-out @errands in (["...@.", "...@.", "...@."])
  run
  expect printed "0 impossible", "1 impossible", "2 impossible", "3 achieved", "4 impossible", "5 impossible"
  expect went-smoothly()
}

test "two that face each other in a dead end say that they found no way" {
  start try-out ([trip(0, 0, 3, 0), trip(3, 0, 0, 0)]) in (["...."])
  run
  expect printed "0 no-way", "1 no-way"
  expect went-smoothly()
}
