# External actions, with stubs in the place of the host.

action search @q: text -> [text] { external; needs count(search()) < 2 }
action ping { external; within 1s }
action backup -> int { on request }
action cloud is backup { external; priority 1 }
action disk is backup { effect { return 7 } }
event knock
action answer { on knock; effect { print "{now}: hello" } }
action labelled { external = true; on knock; when false; effect { } }

plan ask @q: text {
  steps {
    try { do search @q -> @hits within 5s; print "{now}: {@hits}" } else @why { print "{now}: {@q} {@why}" }
  }
}
plan probe { steps { try { do ping } else @why { print "{now}: {@why}" } } }
plan save { steps { do backup -> @n; print "{now}: saved {@n}" } }

test "a stub sees the parameters, and answers after its time" {
  stub search = [@q + "!"] after 2s
  start ask "a"
  run
  expect printed "2s: [a!]"
}

test "the agent is not busy during a call, which is a decision" {
  stub search = [] after 2s
  start ask "a"
  step
  expect search(q: "a")
  emit knock
  run
  expect printed "0s: hello", "2s: []"
  expect not search()
}

test "needs limits the calls that are out, and suspends none of them" {
  stub search = [@q] after 1s
  start ask "a"; start ask "b"; start ask "c"
  run
  expect printed "1s: [a]", "1s: [b]", "2s: [c]"
}

test "within times a call out, on the step or on the action" {
  stub search = [] after 1h
  stub ping { } after 1h
  start ask "a"; start probe
  run
  expect printed "1s: within", "5s: a within"
  expect now == 5s
}

test "a failed call brings up the next alternative" {
  stub cloud { fail "down" } after 3s
  start save
  run
  expect printed "3s: saved 7"
}

test "stopping the decision cancels the call" {
  stub search = [] after 2s
  start ask "a"
  step
  for @call: search { stop @call }
  run
  expect printed "0s: a stopped"
  expect now == 0s
}

test "a later stub replaces an earlier one" {
  stub cloud = 1
  start save
  run
  stub cloud = 2
  start save
  run
  expect printed "0s: saved 1", "0s: saved 2"
}
