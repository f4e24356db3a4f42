# A wrong command line gives status 2.
action go { on started; effect { print "hi" } }
