# Section 8: `until done` is an `until` guard, so it is tested first, also before the step starts.

action chore { }
action sweep is chore { on every 9s; effect { } }
action notice { on added decision(name: "chore"); effect { print "focused" } }

plan tidy {
  steps {
    focus chore until done fail when true
    print "before fail when"
    focus chore until done needs false
    print "before needs"
  }
}

test "a focus that is done before it starts succeeds, and never becomes a decision" {
  start tidy
  run
  expect printed "before fail when", "before needs"
}

event reply
action ask { effect { emit reply } }
plan enquire { steps { do ask; if true { print "asked" }; wait for reply; print "answered" } }

test "an if of plain statements between the question and the wait loses no reply" {
  start enquire
  run
  expect printed "asked", "answered"
}
