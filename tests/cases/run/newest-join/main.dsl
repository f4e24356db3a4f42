# `ties newest` takes the newest stamp of a join, then the last match.
ties newest
concept l { n: int }
concept r { n: int }
action a { when l(n: @a) and r(n: @b); effect { print "{@a}{@b}" } }
plan main { steps { add r(n: 1); add l(n: 1); add l(n: 2); add r(n: 2) } }
start main
