# The loading dock's forklifts on a Moving AI warehouse map. Each shelf has goods of its own, and each crew of ten has
# a dispatcher and ten doors in the outer wall, which are its truck.
use "../../examples/loading-dock/model.dsl"

concept floor { rows: [text] }
concept fleet { key name: text, forklifts: int = 200 }
object settings: fleet(name: "warehouse")

fn is-shelf(@map: terrain, @x: int, @y: int) -> bool = not is-open(@map, cell(x: @x, y: @y))

fn shelves(@map: terrain) -> [rack] = [
  rack-at(@x, @y, shelf-length(@map, @x, @y), "goods {@x}/{@y}")
  for @y in range(2, map-height(@map) - 2) and @x in range(2, map-width(@map) - 2) and
    is-shelf(@map, @x, @y) and not is-shelf(@map, @x - 1, @y) and not is-shelf(@map, @x, @y - 1)
]

fn shelf-length(@map: terrain, @x: int, @y: int) -> int =
  if @x < map-width(@map) and is-shelf(@map, @x, @y) then 1 + shelf-length(@map, @x + 1, @y) else 0

## The doors in the outer wall of the west hall or the east hall, in order along it.
fn doors(@map: terrain, @hall: int, @east: bool) -> [bay] {
  let @south = map-height(@map) - 1
  return [
    bay(at: side(@map, @hall - @n, 0, @east), from: side(@map, @hall - @n, 1, @east)) for @n in range(2, @hall - 1)
  ] +
    [bay(at: side(@map, 0, @y, @east), from: side(@map, 1, @y, @east)) for @y in range(2, @south - 1)] +
    [bay(at: side(@map, @x, @south, @east), from: side(@map, @x, @south - 1, @east)) for @x in range(2, @hall - 1)]
}

fn side(@map: terrain, @x: int, @y: int, @east: bool) -> cell =
  cell(x: if @east then map-width(@map) - 1 - @x else @x, y: @y)

action open-warehouse {
  on started
  effect {
    let @map = terrain(rows: best(@rows for floor(rows: @rows) by 0) ?? ["T"])
    let @shelves = shelves(@map)
    let @hall = min(@rack.bays[0].at.x for @rack in @shelves) ?? 0
    let @doors = [doors(@map, @hall, @east) for @east in [false, true]]
    let @homes = [[side(@map, @x, @y, @east) for @y in range(4, map-height(@map) - 4) and @y % 2 == 0 and
        @x in range(5, @hall - 5) and @x % 4 == 2] for @east in [false, true]]
    let @crews = div(settings.forklifts, 10)
    let @room = min(len(@shelves), 20 * div(min(len(@doors[0]), len(@homes[0])), 10))
    if settings.forklifts % 10 != 0 or @crews < 1 or settings.forklifts > @room {
      grid-error("the forklifts come in crews of ten, and this map has shelves and halls for {@room}")
    }

    # One box on each of as many shelves, and one order for each box.
    let @stock = [crate(at: cell(x: 0, y: 0), colour: "") for false]
    let @left = @shelves
    while len(@stock) < settings.forklifts {
      let @shelf = pick(@left)
      set @left = [@other for @other in @left and @other != @shelf]
      set @stock = @stock + [crate(at: pick(@shelf.bays).at, colour: @shelf.colour)]
    }
    let @trucks = [rack(colour: "truck", bays: [@doors[@crew % 2][10 * div(@crew, 2) + @n] for @n in range(0, 10)])
      for @crew in range(0, @crews)]
    let @world = add dock(map: @map, shelves: @shelves, trucks: @trucks, stock: @stock)
    for @crew in range(0, @crews) {
      add dispatcher(
        crew: [hire(@world, @crew, @homes[@crew % 2][10 * div(@crew, 2) + @n]) for @n in range(0, 10)],
        orders: [@stock[10 * @crew + @n].colour for @n in range(0, 10)]
      )
    }
  }
}

fn hire(@world: dock, @berth: int, @home: cell) -> forklift =
  add full-forklift(world: @world, berth: @berth, home: @home)
