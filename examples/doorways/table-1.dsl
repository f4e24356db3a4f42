# The three environments and the 36 experiments of Durfee and Montgomery (AAAI 1990), with the figures of their Table 1.
use "trial.dsl"

## A floor on which a capital letter is where a robot starts, and the small one is its goal. `A` has the most authority.
concept environment { name: text, rows: [text] }

# The text fixes the lengths: 22 steps with the door at the 11th, 32 by the far door, and 63 - 45 - 1 = 17 for C.
object env-a: environment(name: "a", rows: [
  "...A.......@.......a",
  "...........@........",
  "...........@........",
  "....................",
  "...........@........",
  "...........@........",
  "...B.......@.......b",
  "...........@........",
  "...........@........",
  "...........@........",
  "...........@........",
  "...........@........",
  "...........@........",
  "...........@........",
  "...................."
])

object env-a-closer: environment(name: "a'", rows: [
  ".....A.....@.......a",
  "...........@........",
  "...........@........",
  "....................",
  "...........@........",
  "...........@........",
  "...B.......@.......b",
  "...........@........",
  "...........@........",
  "...........@........",
  "...........@........",
  "...........@........",
  "...........@........",
  "...........@........",
  "...................."
])

object env-b: environment(name: "b", rows: [
  "...A.......@.......a",
  "...........@........",
  "...........@........",
  "C................c..",
  "...........@........",
  "...........@........",
  "...B.......@.......b"
])

## `paper` holds the behaviours exchanged, and the times for planning, for acting and in all. `none` is endless.
record experiment { floor: environment, method: method, paper: [int?] }

fn experiments() -> [experiment] = [
  experiment(floor: env-a, method: method(talk: false), paper: [0, 5, none, none]),
  experiment(floor: env-a, method: method(dimension: temporal, pace: 5, level: abstract), paper: [2, 10, 45, 55]),
  experiment(floor: env-a, method: method(dimension: temporal, pace: 5, level: intermediate), paper: [9, 16, 35, 51]),
  experiment(floor: env-a, method: method(dimension: temporal, pace: 5, level: detailed), paper: [16, 77, 24, 101]),
  experiment(floor: env-a, method: method(dimension: temporal, pace: 50, level: abstract), paper: [2, 10, 45, 55]),
  experiment(floor: env-a, method: method(dimension: temporal, pace: 50, level: intermediate), paper: [9, 13, 35, 48]),
  experiment(floor: env-a, method: method(dimension: temporal, pace: 50, level: detailed), paper: [16, 23, 24, 47]),
  experiment(floor: env-a, method: method(dimension: spatial, pace: 5, level: abstract), paper: [2, 10, 32, 42]),
  experiment(floor: env-a, method: method(dimension: spatial, pace: 5, level: intermediate), paper: [8, 14, 32, 46]),
  experiment(floor: env-a, method: method(dimension: spatial, pace: 5, level: detailed), paper: [13, 47, 32, 79]),
  experiment(floor: env-a, method: method(dimension: spatial, pace: 50, level: abstract), paper: [2, 10, 32, 42]),
  experiment(floor: env-a, method: method(dimension: spatial, pace: 50, level: intermediate), paper: [8, 13, 32, 45]),
  experiment(floor: env-a, method: method(dimension: spatial, pace: 50, level: detailed), paper: [13, 17, 32, 49]),
  experiment(floor: env-a-closer, method: method(talk: false), paper: [0, 5, 22, 27]),
  experiment(
    floor: env-a-closer, method: method(dimension: temporal, pace: 5, level: abstract), paper: [2, 10, 43, 53]
  ),
  experiment(
    floor: env-a-closer, method: method(dimension: temporal, pace: 5, level: intermediate), paper: [8, 15, 33, 48]
  ),
  experiment(
    floor: env-a-closer, method: method(dimension: temporal, pace: 5, level: detailed), paper: [7, 33, 22, 55]
  ),
  experiment(
    floor: env-a-closer, method: method(dimension: temporal, pace: 50, level: abstract), paper: [2, 10, 43, 53]
  ),
  experiment(
    floor: env-a-closer, method: method(dimension: temporal, pace: 50, level: intermediate), paper: [8, 13, 33, 46]
  ),
  experiment(
    floor: env-a-closer, method: method(dimension: temporal, pace: 50, level: detailed), paper: [7, 15, 22, 37]
  ),
  experiment(floor: env-a-closer, method: method(dimension: spatial, pace: 5, level: abstract), paper: [2, 10, 32, 42]),
  experiment(
    floor: env-a-closer, method: method(dimension: spatial, pace: 5, level: intermediate), paper: [7, 14, 32, 46]
  ),
  experiment(floor: env-a-closer, method: method(dimension: spatial, pace: 5, level: detailed), paper: [7, 33, 22, 55]),
  experiment(
    floor: env-a-closer, method: method(dimension: spatial, pace: 50, level: abstract), paper: [2, 10, 32, 42]
  ),
  experiment(
    floor: env-a-closer, method: method(dimension: spatial, pace: 50, level: intermediate), paper: [7, 13, 32, 45]
  ),
  experiment(
    floor: env-a-closer, method: method(dimension: spatial, pace: 50, level: detailed), paper: [7, 15, 22, 37]
  ),
  experiment(floor: env-b, method: method(talk: false), paper: [0, 5, none, none]),
  experiment(floor: env-b, method: method(dimension: temporal, pace: 5, level: abstract), paper: [6, 14, 63, 77]),
  experiment(floor: env-b, method: method(dimension: temporal, pace: 5, level: intermediate), paper: [23, 27, 54, 81]),
  experiment(floor: env-b, method: method(dimension: temporal, pace: 5, level: detailed), paper: [68, 178, 25, 203]),
  experiment(floor: env-b, method: method(dimension: temporal, pace: 20, level: abstract), paper: [6, 14, 63, 77]),
  experiment(floor: env-b, method: method(dimension: temporal, pace: 20, level: intermediate), paper: [23, 21, 54, 75]),
  experiment(floor: env-b, method: method(dimension: temporal, pace: 20, level: detailed), paper: [68, 65, 25, 90]),
  experiment(floor: env-b, method: method(dimension: temporal, pace: 50, level: abstract), paper: [6, 14, 63, 77]),
  experiment(floor: env-b, method: method(dimension: temporal, pace: 50, level: intermediate), paper: [23, 21, 54, 75]),
  experiment(floor: env-b, method: method(dimension: temporal, pace: 50, level: detailed), paper: [68, 44, 25, 69])
]
