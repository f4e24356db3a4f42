# A coordinator that is a robot in a `std/grid` world.
use std/coordination
use std/grid

## The region of one square.
fn region-of(@at: cell) -> region = spot(@at.x, @at.y)

## The goal of getting to a square.
fn goal-at(@x: int, @y: int) -> goal = goal(what: "get to {@x},{@y}", where: spot(@x, @y))

private fn cell-of(@place: region) -> cell = cell(x: @place.left, y: @place.top)

private fn cells-in(@regions: [region]) -> [cell] =
  [
    cell(x: @x, y: @y)
    for @area in @regions and @x in range(@area.left, @area.right + 1) and @y in range(@area.top, @area.bottom + 1)
  ]

private fn is-doorway(@map: terrain, @at: cell) -> bool =
  (not is-open(@map, beside(@at, north)) and not is-open(@map, beside(@at, south))) or
  (not is-open(@map, beside(@at, east)) and not is-open(@map, beside(@at, west)))

## The course of a path that has a square for each tick. Its legs lead to a doorway, through it, and on from there.
## A doorway within 5 squares of the last leg's end begins no leg, and none is longer than 12.
fn course-along(@map: terrain, @path: [cell]) -> [waypoint] {
  let @course = []
  let @leg = 1
  let @length = 0
  let @through = false
  for @tick in range(0, len(@path)) and (@tick == 0 or @path[@tick] != @path[@tick - 1]) {
    let @enters = not @through and @length >= 5 and is-doorway(@map, @path[@tick])
    if @enters or @length == (if @through then 2 else 12) {
      set @through = @enters
      set @leg += 1
      set @length = 0
    }
    set @length += 1
    let @name = if @through then "leg {@leg}, through a doorway" else "leg {@leg}"
    set @course += [waypoint(where: region-of(@path[@tick]), at: @tick, leg: @name, how: "walk")]
  }
  return @course
}

## A robot that coordinates its way to its goals. It enters its world at `home` when the protocol lets it.
## It heads for the north-west corner of a goal that is more than one square.
agent grid-coordinator is coordinator, inhabitant {
  absent: bool = true

  private concept footing { entered: bool = false }
  private object feet: footing

  private action find-route from @origin through @targets avoiding @regions is route {
    effect {
      let @map = self.world.map
      let @blocked = cells-in(@regions)
      let @path = [cell-of(@origin)]
      for @target in @targets {
        if is-open(@map, cell-of(@target)) and
            let @more = shortest-path(@map, @path[len(@path) - 1], cell-of(@target), @blocked) {
          set @path += [@more[@i] for @i in range(1, len(@more))]
        } else {
          return []
        }
      }
      return course-along(@map, @path)
    }
  }

  # A robot holds its square until it has got to the next, so it must be gone a tick before another behaviour begins.
  private action find-weave from @origin through @targets among @others is weave {
    effect {
      let @map = self.world.map
      let @traffic = traffic(
        reservations: [
          reservation(start: max(0, @it.when.from - 1), path: [@at], waits: false)
          for @it in @others and @it.when.to == forever() and @at in cells-in([@it.where])
        ],
        closures: [
          closure(
            low: cell-of(@it.where), high: cell(x: @it.where.right, y: @it.where.bottom),
            first: max(0, @it.when.from - 1), last: @it.when.to
          )
          for @it in @others and @it.when.to < forever()
        ]
      )
      if exists(@it in @others and touches(@it.where, @origin) and @it.when.from <= 1) { return [] }
      let @path = [cell-of(@origin)]
      for @target in @targets {
        if let @more = timed-path(@map, @path[len(@path) - 1], cell-of(@target), len(@path) - 1, @traffic) {
          set @path += [@more[@i] for @i in range(1, len(@more))]
        } else { return [] }
      }
      return course-along(@map, @path)
    }
  }

  private plan find-footing is locate {
    steps {
      if not feet.entered {
        # The others may still be finishing a move.
        if now > self.founded { wait 2 * self.tick }
        if not is-open(self.world.map, self.home) { return none }
        try { do enter at (self.home) } else { return none }
        set feet.entered = true
      }
      return region-of(me.at)
    }
  }

  private plan go-to @point is carry-out {
    steps { try { do move to (cell-of(@point.where)); return true } else { return false } }
  }
}

private fn two-rooms() -> terrain = terrain(rows: ["......@......", ".............", "......@......"])

test "a path's legs lead to a doorway, through it, and on" {
  let @course = course-along(two-rooms(), [cell(x: @x, y: 1) for @x in range(0, 13)])
  let @legs = hierarchy-of(add grid-world(map: two-rooms()), @course, "", "").legs
  expect [[@leg.where.left, @leg.where.right] for @leg in @legs] == [[0, 5], [6, 7], [8, 12]]
}

test "two robots change places through one door" {
  let @world = add grid-world(map: two-rooms())
  let @west = add grid-coordinator(world: @world, home: cell(x: 2, y: 1), goals: [goal-at(10, 1)])
  let @east = add grid-coordinator(world: @world, home: cell(x: 10, y: 1), goals: [goal-at(2, 1)])
  run
  agent @world
  expect body(who: @west, at: cell(x: 10, y: 1)) and body(who: @east, at: cell(x: 2, y: 1))
}
