# A modifier follows the clock.
concept c
object x: c
modifier ripe for @_v: c = now >= 2s
action t @v: c { on added @v: c; effect { print "{now} {@v}" } }
plan main { steps { all { focus only t ripe c; wait 2s } } }
start main
