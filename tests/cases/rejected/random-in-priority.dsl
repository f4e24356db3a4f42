action a { on started; priority random(); effect { } }  # error: a random draw is allowed only in statements and steps
