# An immediate plan is adopted while the agent is busy.
event ping { n: int }
action t { on started; takes 5s; effect { emit ping(n: 1) after 1s } }
plan q { on ping; immediate; steps { print now } }
