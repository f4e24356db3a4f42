# A key that an object of another concept has is an error.
concept a { key id: int }
concept c is a
concept d is a
object x: c(id: 1)
action go { on started; effect { add d(id: 1) } }
