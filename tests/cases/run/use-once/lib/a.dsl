use "b.dsl"
action a { on started; effect { print "a" } }
