concept store
concept art-store is store
concept shoe-store is store { size: int = 9 }
concept flag
event seen { store: store }

action survey at @store: store { }
action look at @store is survey { on seen(store: @store); effect { print @store } }
action idle { }
action forgotten { effect { print "never" } }
action notice { on changed flag; effect { print "never" } }
modifier roomy for @s: shoe-store = @s.size > 8

plan browse { steps { focus survey; print "never" } }
plan dream { steps { all { focus idle; focus survey at roomy art-store } } }
start browse
start dream
