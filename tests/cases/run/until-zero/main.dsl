# What is due at `--until` runs, and nothing later.
event ping { n: int }
action go { on started; effect { print "now"; emit ping(n: 1) after 1ms } }
action a { on ping; effect { print "never" } }
