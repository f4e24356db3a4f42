# Setting a plan's weight changes the focuses below it.
event ping { n: int }
action a { on ping; priority 150; effect { print "a" } }
action b { on ping; effect { print "b" } }
plan q { steps { focus b } }
start q
action begin { on started; effect { for @d: q { set @d.weight = 2 }; emit ping(n: 1) } }
