# `integrate max` takes the largest weighted match even if it is negative.
integrate max
action a { on started; effect { print "a" } }
action b { on started; priority -50; effect { print "b" } }
plan main { steps { focus a weight -1 } }
start main
