action save {
  on started
  effect { export(3) }  # error: only an object can be exported
}
