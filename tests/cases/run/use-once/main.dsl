# `use` loads a file once, at its place, relative to the file that names it.
action first { on started; effect { print "first" } }
use "lib/a.dsl"
use "lib/b.dsl"
use "./lib/../lib/a.dsl"
action last { on started; effect { print "last" } }
