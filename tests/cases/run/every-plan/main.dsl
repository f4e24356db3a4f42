# A tick is not skipped while its plan runs.
plan a { on every 1s; steps { print now; wait 1h } }
