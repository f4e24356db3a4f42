# `none` is outside a parameter's class.
concept pet
object t: pet
event e { o: pet? }
action a @n: pet { on e(o: @n); effect { print @n } }
action begin { on started; effect { emit e(); emit e(o: t) } }
