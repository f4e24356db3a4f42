# `until done` also waits for actions that wait.
action a { on started; needs false; expires 3s; effect { } }
plan main { steps { focus a until done; print now } }
start main
