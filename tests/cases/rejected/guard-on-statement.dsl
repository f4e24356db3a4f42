plan p { steps { print 1 within 1s } }  # error: a plain statement takes no guard
