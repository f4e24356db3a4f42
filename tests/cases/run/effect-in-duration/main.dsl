# The sentences and durations of steps may have effects.
fn d() -> time { print 1; return 1s }
fn e() -> int { print 2; return 2 }
action a @_n: int { effect { } }
plan main { steps { wait d(); do a (e()); print now } }
start main
