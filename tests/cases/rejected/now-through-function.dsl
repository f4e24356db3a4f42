fn late() -> bool = now > 1s
action a { on started; needs late(); effect { } }  # error: a standing condition may not use `now`
