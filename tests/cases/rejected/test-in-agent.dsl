agent a {
  test "t" { }  # error: only at the top level
}
