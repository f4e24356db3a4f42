concept box { n: int = 0, o: int? }
object b: box
action c
action x is c { effect { } }
action y is c { when b.n > 0; effect { } }
plan p { steps { do c } }  # error: `y` has `when` alone
