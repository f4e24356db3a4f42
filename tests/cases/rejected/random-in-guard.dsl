plan p { steps { wait 1s until random() > 0.5 } }  # error: a standing condition may not draw
