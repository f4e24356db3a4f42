agent a { concept secret }
agent b {
  action peek { when secret(); effect { } }  # error: it is on another blackboard
}
