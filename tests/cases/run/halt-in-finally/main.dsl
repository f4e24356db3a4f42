# `halt` works in `finally`.
plan q { steps { wait 1s }; finally { print "f"; halt } }
plan main { steps { do q; print "never" } }
start main
