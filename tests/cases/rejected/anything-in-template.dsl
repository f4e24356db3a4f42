action take anything { effect { } }  # error: `anything` cannot be a template word
