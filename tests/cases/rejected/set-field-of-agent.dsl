agent a {
  rank: int
  action go { on started; effect { set self.rank = 2 } }  # error: a constant
}
