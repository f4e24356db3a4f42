# `if`, `try` and `for` steps take guards.
plan main { steps { if true { wait 1h } lasting 1s; print now; try { wait 1h } else { print "no" } lasting 1s; print now; for @_x in [1] { wait 1h } lasting 1s; print now } }
start main
