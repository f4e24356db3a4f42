# The floor plan, and the world that keeps the boxes on it.
use std/grid

## A square that holds one box, and the square from which a forklift reaches it.
record bay { at: cell, from: cell }
## A shelf for boxes of one colour. A truck is a rack of the colour "truck".
record rack { colour: text, bays: [bay] }
record crate { at: cell, colour: text }

## A rack of two rows, each reached from its long side.
fn rack-at(@x: int, @y: int, @length: int, @colour: text) -> rack = rack(colour: @colour, bays: [
  bay(at: cell(x: @along, y: @y + @row), from: cell(x: @along, y: @y + 3 * @row - 1))
  for @row in [0, 1] and @along in range(@x, @x + @length)
])

## The paper's dock: 15 by 20 squares, with six shelves and a truck of 2 by 6.
fn dock-map() -> terrain = terrain(walls: "rbyT", rows: [
  "...............",
  ".rrrrrr.bbbbbb.",
  ".rrrrrr.bbbbbb.",
  "...............",
  ".yyyyyy.rrrrrr.",
  ".yyyyyy.rrrrrr.",
  "...............",
  ".bbbbbb.yyyyyy.",
  ".bbbbbb.yyyyyy.",
  "...............",
  "...............",
  "...............",
  "...............",
  "...............",
  "...............",
  "....TTTTTT.....",
  "....TTTTTT.....",
  "...............",
  "...............",
  "..............."
])
fn dock-shelves() -> [rack] = [
  rack-at(1, 1, 6, "red"), rack-at(8, 1, 6, "blue"), rack-at(1, 4, 6, "yellow"),
  rack-at(8, 4, 6, "red"), rack-at(1, 7, 6, "blue"), rack-at(8, 7, 6, "yellow")
]

## The parking places of that dock, from 0 to 9, along its west and east walls.
fn parking-place(@n: int) -> cell = cell(x: 14 * (@n % 2), y: 11 + 2 * div(@n, 2))

output event delivered { box: int, colour: text, by: text, at: time }

## The one authority on where the boxes are.
agent dock is grid-world {
  map: terrain = dock-map()
  shelves: [rack] = dock-shelves()
  trucks: [rack] = [rack-at(4, 15, 6, "truck")]
  stock: [crate]

  concept box is thing { key number: int, kind: text = "box", loaded: bool = false }

  action fill-shelves {
    on started
    immediate
    effect {
      for @n in range(0, len(self.stock)) {
        add box(number: @n + 1, at: self.stock[@n].at, colour: self.stock[@n].colour)
      }
    }
  }

  action lift @colour: text for @who: inhabitant {
    on request
    when @body: body(who: @who) and not box(holder: @who)
    when @box: box(at: beside(@body.at, @body.facing), colour: @colour, holder: none, loaded: false)
    effect { set @box.holder = @who; set @box.at = @body.at }
  }

  action load-truck for @who: inhabitant {
    on request
    when @body: body(who: @who) and @box: box(holder: @who) and let @at = beside(@body.at, @body.facing)
    when not box(at: @at) and exists(@truck in self.trucks and @bay in @truck.bays and @bay.at == @at)
    effect {
      set @box.holder = none
      set @box.at = @at
      set @box.loaded = true
      emit delivered(box: @box.number, colour: @box.colour, by: "{@who}", at: now)
    }
  }
}
