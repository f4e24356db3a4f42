# Ties go by the order of the list as it is now.
concept c { l: [int] }
action a { when c(l: @l) and @x in @l; effect { print @x } }
plan main { steps { let @c = add c(l: [1, 2]); set @c.l = [3, 2, 1] } }
start main
