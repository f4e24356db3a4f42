action go { effect { } }
action watch {
  when len(alternatives(go)) > 0  # error: only a statement may look
  effect { }
}
