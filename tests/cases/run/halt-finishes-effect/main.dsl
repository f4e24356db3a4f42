# `halt` lets its effect finish.
action go { on started; effect { halt; print "still"; emit bye; emit bye after 1s } }
output event bye
