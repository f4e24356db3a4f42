# The maps and searches of `std/grid-maps`.
use std/grid-maps
use std/math

fn at(@x: int, @y: int) -> cell = cell(x: @x, y: @y)

test "marks, in any script" {
  let @map = terrain(rows: ["é▓.", "..S"], walls: "▓")
  expect mark-at(@map, at(1, 0)) == "▓" and marked(@map, "Sé") == [at(0, 0), at(2, 1)]
  expect neighbours(@map, at(0, 0)) == [at(0, 1)]
  expect walking-distances(@map, at(0, 0), [at(2, 0), at(1, 0), at(0, 0)], []) == [4, none, 0]
  expect with-mark(@map, at(1, 0), ".").rows == ["é..", "..S"]
  expect map-flaw(terrain(rows: ["..", "."])) == "row 1 of the map is 1 wide, but row 0 is 2 wide"
}

test "blocked squares, and the nearest goal" {
  let @map = open-terrain(3, 2)
  expect len(shortest-path(@map, at(0, 0), at(2, 0), [at(1, 0), at(0, 0)]) ?? []) == 5
  expect shortest-path(@map, at(0, 0), at(2, 0), [at(1, 0), at(1, 1)]) == none
  expect path-to-nearest(@map, at(0, 0), [at(2, 1), at(0, 1)], []) == [at(0, 0), at(0, 1)]
}

test "a timed path waits out a closure, and cannot pass one who parks" {
  let @map = open-terrain(3, 1)
  let @shut = traffic(closures: [closure(low: at(1, 0), high: at(1, 0), first: 0, last: 12)])
  expect timed-path(@map, at(0, 0), at(2, 0), 10, @shut) == [at(@x, 0) for @x in [0, 0, 0, 1, 2]]
  expect timed-path(@map, at(0, 0), at(2, 0), 0, traffic(reservations: [reservation(path: [at(1, 0)])])) == none
}

fn is-clear(@mine: reservation, @others: [reservation], @ticks: [int]) -> bool =
  not (@other in @others and @tick in @ticks and clash-at(@mine, @other, @tick))

# The first tick at which the goal can be reached for good, by trying every square at every tick.
fn earliest(@map: terrain, @from: cell, @to: cell, @others: [reservation]) -> int? {
  let @reached = [@from]
  for @tick in range(0, 40) {
    if @to in @reached and is-clear(reservation(path: [@to]), @others, range(@tick, 41)) { return @tick }
    let @next = [@at for @at in marked(@map, ".") and exists(
      @last in @reached and manhattan(@last, @at) <= 1 and
      is-clear(reservation(start: @tick, path: [@last, @at]), @others, [@tick + 1])
    )]
    set @reached = @next
  }
  return none
}

test "on random maps a timed path is clear, and as early as any" {
  let @found = 0
  let @impossible = 0
  for @_ in range(0, 40) {
    let @map = open-terrain(4, 3)
    for @_wall in range(0, 3) { set @map = with-mark(@map, at(random-int(0, 4), random-int(0, 3)), "@") }
    let @others = [reservation(path: [])]
    for @from in marked(@map, ".") and chance(0.5) and is-clear(reservation(path: [@from]), @others, [0]) {
      let @to = pick(marked(@map, "."))
      let @case = "{@map} {@from} {@to} {@others}"
      if let @path = timed-path(@map, @from, @to, 0, traffic(reservations: @others)) {
        if not (len(@path) - 1 == earliest(@map, @from, @to, @others) and @path[0] == @from) { print @case }
        if not is-clear(reservation(path: @path), @others, range(0, 41)) { print @case }
        if @i in range(1, len(@path)) and manhattan(@path[@i - 1], @path[@i]) > 1 { print @case }
        set @others = @others + [reservation(path: @path)]
        set @found += 1
      } else {
        if earliest(@map, @from, @to, @others) != none { print @case }
        set @impossible += 1
      }
    }
  }
  expect printed nothing
  expect @found > 50 and @impossible > 10
}
