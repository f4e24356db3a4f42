action a { on started; takes 1s * random(); effect { } }  # error: a clause is neither a statement nor a step
