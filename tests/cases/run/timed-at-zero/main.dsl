# Records at 0s wait until there is nothing to execute; a late one arrives at once.
event ping { n: int }
action a { on ping(n: @n); priority @n; effect { print "{now} {@n}" } }
action z { on input-ended; effect { print "{now} end" } }
action go { on started; effect { print "started" } }
