use "no-such-file.dsl"  # error: there is no such file
