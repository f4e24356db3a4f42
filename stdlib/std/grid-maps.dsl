# Squares, maps and path finding. `std/grid` adds the world and its inhabitants.

# ---- Squares and directions ----

## A square. `x` counts from 0 in the west, and `y` from 0 in the north.
record cell { x: int, y: int }

## One of `north`, `east`, `south` and `west`.
concept direction { dx: int, dy: int }
object north: direction(dx: 0, dy: -1)
object east: direction(dx: 1, dy: 0)
object south: direction(dx: 0, dy: 1)
object west: direction(dx: -1, dy: 0)

## The direction after so many quarter turns to the right, or to the left if they are negative.
fn turned(@facing: direction, @quarters: int) -> direction {
  let @index = if @facing == north then 0 else if @facing == east then 1 else if @facing == south then 2 else 3
  return [north, east, south, west][(@index + @quarters) % 4]
}

## The next square in a direction.
fn beside(@at: cell, @way: direction) -> cell = cell(x: @at.x + @way.dx, y: @at.y + @way.dy)

## The direction of a square that is one step away, and else `none`.
fn direction-to(@from: cell, @to: cell) -> direction? {
  if @way: direction(dx: @to.x - @from.x, dy: @to.y - @from.y) { return @way }
  return none
}

## The steps between two squares if nothing is in the way.
fn manhattan(@a: cell, @b: cell) -> int = abs(@a.x - @b.x) + abs(@a.y - @b.y)

# ---- Maps ----

## A map, with a character for each square. Those in `walls` cannot be entered, and all others can.
record terrain { rows: [text], walls: text = "@OTW" }

## A map with no walls yet, for an agent that takes what it has not seen to be free.
fn open-terrain(@width: int, @height: int) -> terrain {
  let @row = blank-row(@width, @height)
  return terrain(rows: [@row for @_ in range(0, @height)])
}

## What is wrong with a map, if anything.
fn map-flaw(@map: terrain) -> text? { native }

## The number of squares from west to east.
fn map-width(@map: terrain) -> int = if len(@map.rows) == 0 then 0 else len(@map.rows[0])

## The number of squares from north to south.
fn map-height(@map: terrain) -> int = len(@map.rows)

## Whether the map has such a square.
fn on-map(@map: terrain, @at: cell) -> bool =
  @at.y >= 0 and @at.y < len(@map.rows) and @at.x >= 0 and @at.x < len(@map.rows[@at.y])

## Stops the run if the square is off the map.
fn require-on-map(@map: terrain, @at: cell) {
  if not on-map(@map, @at) {
    grid-error("{@at} is off the map, which is {map-width(@map)} wide and {map-height(@map)} high")
  }
}

## The character of a square.
fn mark-at(@map: terrain, @at: cell) -> text {
  require-on-map(@map, @at)
  return character-at(@map.rows[@at.y], @at.x)
}

## The map with another character at one square.
fn with-mark(@map: terrain, @at: cell, @mark: text) -> terrain {
  require-on-map(@map, @at)
  let @row = row-with(@map.rows[@at.y], @at.x, @mark)
  let @rows = [if @y == @at.y then @row else @map.rows[@y] for @y in range(0, len(@map.rows))]
  return terrain(rows: @rows, walls: @map.walls)
}

## Whether a square is on the map, and no wall.
fn is-open(@map: terrain, @at: cell) -> bool =
  on-map(@map, @at) and not has-character(@map.walls, character-at(@map.rows[@at.y], @at.x))

## The open squares that are one step away.
fn neighbours(@map: terrain, @at: cell) -> [cell] =
  [@next for @way: direction and let @next = beside(@at, @way) and is-open(@map, @next)]

## The squares that have any of these characters, row by row.
fn marked(@map: terrain, @marks: text) -> [cell] { native }

## Stops the run with this message.
fn grid-error(@message: text) -> bool { native }

private fn character-at(@row: text, @x: int) -> text { native }
private fn has-character(@text: text, @character: text) -> bool { native }
private fn row-with(@row: text, @x: int, @mark: text) -> text { native }
private fn blank-row(@width: int, @height: int) -> text { native }

# ---- Paths ----

## A shortest path that enters no wall and no blocked square. It has both ends, so it takes `len - 1` steps.
fn shortest-path(@map: terrain, @from: cell, @to: cell, @blocked: [cell]) -> [cell]? =
  path-to-nearest(@map, @from, [@to], @blocked)

## A shortest path to whichever goal is nearest.
fn path-to-nearest(@map: terrain, @from: cell, @goals: [cell], @blocked: [cell]) -> [cell]? { native }

## The steps to each goal, from one search.
fn walking-distances(@map: terrain, @from: cell, @goals: [cell], @blocked: [cell]) -> [int?] { native }

# ---- Paths in space and time ----

## Someone is at `path[0]` at the tick `start`, at `path[1]` a tick later, and so on.
## If it `waits` it is at the first square before that, and if it `parks` it stays at the last for ever.
record reservation { start: int = 0, path: [cell], waits: bool = true, parks: bool = true }

## A rectangle that is closed from the tick `first` to the tick `last`. All four bounds are part of it.
record closure { low: cell, high: cell, first: int, last: int }

## What a `timed-path` keeps clear of.
record traffic { reservations: [reservation] = [], closures: [closure] = [], blocked: [cell] = [] }

## The earliest way to a square where the walker can then stay for ever: its square at each tick from `@start` on.
## It may wait, and never shares a square or swaps with a reservation. `none` means that there is no such way.
fn timed-path(@map: terrain, @from: cell, @to: cell, @start: int, @traffic: traffic) -> [cell]? { native }

## The square that a reservation holds at a tick.
fn reserved-at(@way: reservation, @tick: int) -> cell? {
  let @index = @tick - @way.start
  let @last = len(@way.path) - 1
  if @last < 0 or (@index < 0 and not @way.waits) or (@index > @last and not @way.parks) { return none }
  return @way.path[max(0, min(@index, @last))]
}

## Whether two reservations share a square at a tick, or have swapped on the way to it.
fn clash-at(@a: reservation, @b: reservation, @tick: int) -> bool =
  let @here = reserved-at(@a, @tick) and let @there = reserved-at(@b, @tick) and
  (@here == @there or (reserved-at(@a, @tick - 1) == @there and reserved-at(@b, @tick - 1) == @here))

test "directions turn both ways" {
  expect [turned(west, 1), turned(north, -1), turned(east, 2)] == [north, west, west]
  expect direction-to(cell(x: 1, y: 1), cell(x: 1, y: 2)) == south
}
