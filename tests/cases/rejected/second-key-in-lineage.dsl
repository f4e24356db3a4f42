concept a { key x: int }
concept b is a { key y: int }  # error: one concept of a lineage declares the keys
