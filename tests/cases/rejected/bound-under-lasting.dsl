event ping { n: int }
plan p { steps { wait for ping(n: @_n) lasting 1s
  print @_n  # error: a step with `lasting` may end without binding
} }
