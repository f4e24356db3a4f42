# A result that `->` needs and did not get is an error.
plan q -> int { lasting 1s; steps { wait 2s; return 1 } }
plan p { steps { print "asking"; try { do q -> @r; print @r } else { print "never" } } }
start p
