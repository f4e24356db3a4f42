action a -> int { external }
test "t" {
  stub a = "x"  # error: wrong type
}
