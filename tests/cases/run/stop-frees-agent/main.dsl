# Stopping a plan during the `takes` of its request frees the agent.
event ping { n: int }
action t { takes 1h; effect { } }
action s { on ping; immediate; effect { for @d: decision { stop @d } } }
action n { on ping; effect { print now } }
plan main { steps { emit ping(n: 1) after 1s; do t } }
start main
