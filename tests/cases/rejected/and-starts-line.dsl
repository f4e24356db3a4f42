concept box { n: int = 0, o: int? }
object b: box
action a {
  when b.n > 0
    and b.n < 5  # error: a line goes on after `and`, not before it
  effect { }
}
