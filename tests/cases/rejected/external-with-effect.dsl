action a {
  external
  effect { }  # error: the host does the work
}
