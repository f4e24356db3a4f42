# Under several `focus only`, fitting one is enough.
action a { on started; effect { print "a" } }
action b { on started; effect { print "b" } }
action c { on started; effect { print "c" } }
plan main { steps { all { focus only a; focus only b } } }
start main
