concept a { x: int }
concept b is a { x: text }  # error: a subclass may restate only the default
