# `fail` undoes a `stop`.
plan q { steps { wait 1s; print "on" } }
start q
action begin { on started; effect { for @d: q { stop @d }; fail "no" } }
