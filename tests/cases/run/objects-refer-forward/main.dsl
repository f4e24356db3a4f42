# An object may name one that is declared later.
object a: node(next: c)
object c: node(next: a)
concept node { next: node }
action go { on started; effect { print "{a.next} {a.next.next}" } }
