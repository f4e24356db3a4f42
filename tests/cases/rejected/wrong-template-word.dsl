concept box { n: int = 0, o: int? }
object b: box
action look at @x: box { effect { } }
plan p { steps { do look in b } }  # error: the template says `at`
