concept door { open: bool = false
concept room { door: door }

action enter {
  when @r: room and @r.door.opn
  effect { print "in {@r" }

fn half(@n: int) -> int = @n / 2
