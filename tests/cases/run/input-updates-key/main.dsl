# A record with a known key sets only the fields that it gives.
concept s { key id: int, a: int = 0, b: int = 0 }
action c { when s(a: @a, b: @b); effect { print "{@a} {@b}" } }
