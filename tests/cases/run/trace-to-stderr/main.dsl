# `--trace` leaves standard output alone.
action go { on started; effect { print "hi" } }
