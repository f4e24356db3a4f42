# Without `--input` there is no `input-ended`.
action z { on input-ended; effect { print "{now} end" } }
