# `do ... by`, and messages in plans.

concept tool
object saw, drill: tool
event hurry
event ping { n: int }
event pong { n: int }

agent worker {
  skill: int
  concept load { n: int = 0 }
  object burden: load
  action make @n: int with @tool: tool -> text { on request; when @n <= self.skill }
  plan rush @n with @tool is make { when @n == 3; priority 1; steps { fail "slipped" } }
  plan craft @n with @tool is make {
    steps { wait @n * 1s; if @n == 4 { fail "broke" }; return "{@n} by {self} with {@tool}" }
    finally { print "{now} {self} tidies" }
  }
  action note @words: text { effect { print @words } }
  action own-business { on hurry; priority 150; effect { print "mine" } }
  plan favour-clients { steps { focus note weight 2 } }
  plan echo { on ping(n: @n, sender: @asker); steps { emit pong(n: @n) to @asker after @n * 1s } }
}
object ann: worker(skill: 5)
object bob: worker(skill: 1)
modifier sharp for @tool: tool = @tool == drill

plan order @n: int from @worker: worker {
  steps {
    try { do make @n with sharp tool by @worker -> @made within 4s; print "{now} {@made}" } else @why { print "{now} {@why}" }
  }
}
plan nag { steps { emit hurry to ann; do note "yours" by ann } }
plan call @n: int {
  steps {
    emit ping(n: @n) to [bob, ann]
    try { all { wait for pong(sender: ann); wait for pong(sender: bob) } within 2s; print "{now} both" } else { print "{now} silence" }
  }
}

test "the result comes back, and the other agent picks the alternative" {
  start order 2 from ann
  step
  agent ann
  expect delegated(client: main)
  run
  expect printed "2s ann tidies", "2s 2 by ann with drill"
}

test "it tries its next alternative when one fails" {
  start order 3 from ann
  run
  expect printed "3s ann tidies", "3s 3 by ann with drill"
}

test "it refuses when it has no alternative" {
  start order 2 from bob
  run
  expect printed "0s no alternative"
}

test "stopping the step stops the remote work" {
  start order 5 from ann
  run
  expect printed "4s within", "4s ann tidies"
  expect now == 4s
}

test "a request fails when its agent is removed, before or while it works" {
  start order 2 from ann
  run for 1s
  remove ann
  start order 1 from bob
  remove bob
  run
  expect printed "1s ann tidies", "1s stopped", "1s stopped"
  start stale
  run
  expect printed "`bob` no longer exists"
}
plan stale { steps { try { do note "hi" by bob } else @why { print @why } } }

test "the other agent rates a request by its own plans" {
  start nag
  run
  expect printed "mine", "yours"
  agent ann
  start favour-clients
  agent main
  start nag
  run
  expect printed "yours", "mine"
}

test "messages that are due at a deadline are in time for it" {
  start call 2
  run
  start call 3
  run
  expect printed "2s both", "4s silence"
}
