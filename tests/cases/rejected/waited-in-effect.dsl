action a { on started; effect { print waited } }  # error: `waited` belongs to `priority`
