# Every kind of value goes in and out as JSON.
record cell { x: int, y: number }
concept room { key code: text }
object hall: room(code: "h")
event got { c: cell, l: [cell], o: int?, d: int = 4, t: time, b: bool, r: [room], s: text, big: int }
output event sent is got { f: number }
action echo {
  on @g: got
  effect { emit sent(f: 80.0, c: @g.c, l: @g.l, o: @g.o, d: @g.d, t: @g.t, b: @g.b, r: @g.r, s: @g.s, big: @g.big) }
  when not (@g is sent)
}
