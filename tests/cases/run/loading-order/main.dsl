# Declared objects are one commit, each fact is one, and then come the starts and `started`.
concept n { key id: int, v: int = 0 }
object one: n(id: 1)
object two: n(id: 2)
action begun { on started; effect { print "started" } }
action seen { on added n(id: @id); when n(id: 2); effect { print "added {@id}" } }
action moved { on changed n(id: @id); effect { print "changed {@id}" } }
action early { on added n(id: 3); when n(id: 4); effect { print "never" } }
action heard { on ping(n: @n); effect { print "ping {@n}" } }
plan p { steps { print "{count(n())} objects" } }
start p
event ping { n: int }
