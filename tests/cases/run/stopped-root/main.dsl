# A stopped root has not failed.
plan p { steps { wait 1h }; finally { print "over" } }
start p
action go { on started; effect { if @d: p { stop @d } } }
