concept box
event give { box: box }
agent a {
  action go { on started; effect { emit give(box: add box) to a } }  # error: an object cannot cross
}
