fn noisy() -> int { print 1; return 1 }
plan p { steps { wait 1s weight noisy() } }  # error: a weight is neither a sentence nor a duration
