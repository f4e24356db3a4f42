# What an earlier `and` guards is never evaluated.
concept gate
concept d { n: int }
object zero: d(n: 0)
object two: d(n: 2)
action a { when d(n: @n) and @n != 0 and 4 / @n > 1; effect { print @n } }
action c { when d(n: @n) and gate() and 4 / @n > 1; effect { print "never" } }
action e { when gate() and 1 / zero.n > 1; effect { print "never" } }
action f { when d(n: @n) and @n > 0 and d(n: div(4, @n)); priority 1 / @n - 1; effect { print "join" } }
