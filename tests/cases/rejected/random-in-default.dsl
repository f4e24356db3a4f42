concept die { face: number = random() }  # error: a random draw is allowed only in statements and steps
