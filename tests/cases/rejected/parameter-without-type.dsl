action a @n { effect { print @n } }  # error: no ancestor gives `@n` a type
