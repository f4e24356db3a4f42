action a { effect { } }
test "t" {
  stub a { }  # error: not external
}
