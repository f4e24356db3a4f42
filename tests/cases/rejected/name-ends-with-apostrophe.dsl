concept boxes'  # error: an apostrophe must be inside a name
