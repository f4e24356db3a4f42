# A run-time error undoes its effect and stops the run.
action go { on started; effect { print "before" } }
action bad { on started; effect { let @one = 1; print "undone"; print 1 % (@one - 1) } }
