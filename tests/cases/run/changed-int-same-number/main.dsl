# Setting a number to an equal int is no change.
concept a { v: number = 1.0, l: [number] = [1.0], z: number = 0.0 }
object x: a
action w { on changed a; effect { print "c" } }
action begin { on started; effect { set x.v = 1; set x.l = [1]; set x.z = -0.0 } }
