# CSV cells may be quoted, and are read by the type of their field.
concept room { key id: int, label: text = "" }
object hall: room(id: 1)
event row { s: text, b: bool, t: time, r: room, o: int? }
action a { on @x: row; effect { print "{@x.s}/{@x.b}/{@x.t}/{@x.r.label}/{@x.o}" } }
