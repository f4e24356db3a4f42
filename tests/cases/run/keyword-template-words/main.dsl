# Most keywords may be template words.
action put @a: int in @b: int for @c: int on top and not if { effect { print "{@a} {@b} {@c}" } }
plan main { steps { do put 1 in 2 for 3 on top and not if } }
start main
