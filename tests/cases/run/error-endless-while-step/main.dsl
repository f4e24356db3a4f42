# A `while` step that never waits is an error.
plan p { steps { while true { wait until true } } }
start p
