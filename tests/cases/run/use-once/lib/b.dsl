use "a.dsl"
use "../main.dsl"
action b { on started; effect { print "b" } }
