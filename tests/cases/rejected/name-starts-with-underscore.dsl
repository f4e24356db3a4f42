concept _box  # error: a name starts with a letter
