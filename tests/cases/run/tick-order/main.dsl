# A tick is set when the one before it fires.
action fast { on every 1s; effect { print "{now} fast" } }
action slow { on every 2s; effect { print "{now} slow" } }
