# Within an effect, prints and output events keep their order, and `fail` drops both.
output event o { n: int }
action go { on started; effect { print 1; emit o(n: 2); print 3 } }
action no { on started; effect { emit o(n: 4); fail "x" } }
