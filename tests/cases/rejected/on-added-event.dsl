event ping { n: int }
action a { on added ping(); effect { } }  # error: an event is never added
