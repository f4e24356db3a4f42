# Setting a field of a removed object is an error.
concept box { n: int = 0, o: int? }
object b: box
action go { on started; effect { remove b; set b.n = 1 } }
