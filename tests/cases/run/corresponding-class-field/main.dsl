# A running plan has the parameters of its classes under their names.
action c @k: int
correspond @k, @j
plan q @j: int is c { steps { wait 1s } }
start c 3
action begin { on started; effect { for c(k: @k) { print @k } } }
