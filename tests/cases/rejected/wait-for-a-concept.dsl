concept box { n: int = 0, o: int? }
object b: box
plan p { steps { wait for box() } }  # error: `wait for` takes an event
