# A declaration goes on after a comma.
concept a
concept b
concept c is a,
  b
object x,
  y: c
correspond @u,
  @v
action begin { on started; effect { print 1 } }
