# A missing result is no error if no `->` needs it.
plan a -> int { lasting 1s; steps { wait 1h; return 1 } }
plan main { steps { do a; print "ok" } }
start main
