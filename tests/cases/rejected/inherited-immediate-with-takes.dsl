action reflex { immediate }
action a is reflex { on started; takes 1s; effect { } }  # error: an immediate action cannot have `takes`
