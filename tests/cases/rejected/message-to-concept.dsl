concept box
event hello
agent a
action go { on started; effect { emit hello to box } }  # error: no agent
