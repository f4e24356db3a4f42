concept a { key x: int }
concept b { key y: int }
concept c is a, b  # error: one concept of a lineage declares the keys
