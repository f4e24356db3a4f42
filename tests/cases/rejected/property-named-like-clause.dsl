action a { priority = 5; effect { } }  # error: a property may not be named like a clause
