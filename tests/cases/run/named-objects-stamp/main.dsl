# Named objects that count as matched give the binding its stamp.
concept c { n: int = 0 }
object x, y: c
action a { when x.n > 0; effect { print "a" } }
action b { when y.n > 0; effect { print "b" } }
plan main { steps { set y.n = 1; set x.n = 1 } }
start main
