# Several fields of any type may form a key.
record c { x: number }
concept k { key a: c, key b: [int], key t: text?, v: int }
action begin { on started; effect { add k(a: c(x: 1), b: [1], v: 1); add k(a: c(x: 1.0), b: [1], v: 2); print [@v for k(v: @v)][0]; print count(k()) } }
