event ping
concept box is ping  # error: the parent of a concept is a concept
