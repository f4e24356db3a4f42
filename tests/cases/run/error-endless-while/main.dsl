# A `while` without end is an error.
action go { on started; effect { while true { } } }
