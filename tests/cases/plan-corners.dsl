# Sections 8 and 9: corners of guards, settling, stopping and reasons.

concept panel { a: bool = false, b: bool = false, n: int = 0 }
object p: panel
action report { on plan-failed(name: @name, reason: @why); effect { print "{now} {@name}: {@why}" } }
action say @t: text { effect { print "{now} {@t}" } }
action toil @span: time { takes @span; effect { print "{now} toil" } }
plan hold @t: text { steps { wait until false }; finally { print "{@t} over" } }

plan unstarted { steps { { print "never" } needs p.a lasting 2s; print now; { print "never" } needs p.a within 2s } }
test "a step whose needs is false does not start, but its lasting and within run" {
  start unstarted
  run
  expect printed "2s", "4s unstarted: within"
}
plan zero { steps { { print "never" } lasting 0s; { print "ran" } within 0s; do say "never" within 0s } }
test "before within fails a step, only that step moves" {
  start zero
  run
  expect printed "ran", "0s zero: within"
}
plan suspended { steps { wait 1h needs not p.a fail when p.b } }
test "fail when is tested while a step is suspended" {
  start suspended
  set p.a = true; set p.b = true
  run
  expect printed "0s suspended: fail when"
}
plan nested { steps { { try { wait 1h fail when p.a } else { print "inner" } } until p.a; print "outer" } }
test "an outer guard acts before an inner one" {
  start nested
  set p.a = true
  expect printed "outer"
}
plan needy { needs p.a; steps { print "{now} go"; wait 1s; print "{now} on" } }
test "start adopts a waiting plan, which is suspended" {
  start needy
  expect needy()
  run for 1s
  set p.a = true; set p.a = false
  run for 3s
  set p.a = true
  expect printed "1s go", "4s on"
}
plan clause-lasting { lasting 2s; steps { wait 1h }; finally { print "{now} done" } }
plan clause-within { within 3s; steps { wait 1h } }
plan still-born { fail when true; steps { print "never" }; finally { print "tidy" } }
test "a plan takes guards as clauses" {
  start clause-lasting; start clause-within; start still-born
  run
  expect printed "tidy", "0s still-born: fail when", "2s done", "3s clause-within: within"
}
action risky { fail when p.a }
plan riskier is risky { fail when p.b; steps { wait 1h } }
test "an inherited fail when joins by or" {
  start riskier
  set p.a = true
  run
  expect printed "0s riskier: fail when"
}
plan reasons {
  steps {
    try { any { { wait 2s; fail "late" }; { wait 1s; fail "early" } } } else @w { print @w }
    try { any for @_x in range(0, 0) { wait 1s } } else @w { print @w }
    try { race { } } else @w { print @w }
    try { any { } } else @w { print @w }
    all { }
    try { fail "one" } else @w { fail "{@w} two" }
  }
}
test "any hands up its last failure, or no alternative" {
  start reasons
  run
  expect printed "late", "no alternative", "no alternative", "no alternative", "2s reasons: one two"
}
plan first-decides { steps { race { { print "a" }; { print "b" } }; any { fail "x"; print "c"; print "d" }; all { fail "e"; print "f" } } }
test "the first branch to decide ends its all, any or race" {
  start first-decides
  run
  expect printed "a", "c", "0s first-decides: e"
}
plan rounds { steps { all { { wait until p.a; print "one" }; { set p.a = true; print "two" }; print "three" } } }
test "each branch is visited once a round" {
  start rounds
  expect printed "two", "three", "one"
}
plan child { steps { print "child" } }
plan starter { steps { start child; print "starter" } }
plan bystander { steps { print "bystander" } }
fn start-both() { start starter; start bystander }
test "a root adopted while settling begins in the next round" {
  start-both()
  expect printed "starter", "bystander", "child"
}
plan leave-early { steps { all { do hold "x"; { wait 1s; return } }; print "never" }; finally { print "left" } }
test "return in a branch ends the whole plan with success" {
  start leave-early
  run
  expect printed "x over", "left"
}
plan suicide { steps { if @d: decision(name: "suicide") { stop @d; print "never" }; print "never" }; finally { print "fin" } }
test "a plan that stops itself takes no further step" {
  start suicide
  run
  expect printed "fin"
}
action way { on request }
plan way-one is way { priority 2; steps { wait 1h }; finally { print "one over" } }
plan way-two is way { priority 1; steps { print "never" } }
plan traveller { steps { do way } }
fn stop-and-look() { if @d: decision(name: "way-one") { stop @d; stop @d; print way-one() } }
test "stop removes at once, and the do tries no other alternative" {
  start traveller
  step
  stop-and-look()
  run
  expect printed "false", "one over", "0s traveller: stopped"
}
plan bad-finally { steps { set p.n = 1 }; finally { set p.n = 2; print "never"; fail "oops" } }
test "fail in finally only undoes that block" {
  start bad-finally
  run
  expect p.n == 1
  expect printed nothing
}
concept item { n: int }
plan walker { steps { for item(n: @n) { print @n; wait 1s }; while p.n < 2 { set p.n += 1; wait 1s }; if p.n == 2 { wait 1s; print now } } }
test "for, while and if hold steps" {
  add item(n: 1)
  let @i = add item(n: 2)
  add item(n: 3)
  start walker
  remove @i
  add item(n: 4)
  run
  expect printed "1", "3", "5s"
}
plan tally { steps { let @sum = 0; all for @n in [1, 2, 3] { let @own = @n; wait 1s * @n; set @sum += @own }; print @sum } }
test "branches share the variables above them and keep their own" {
  start tally
  run
  expect printed "6"
}
plan local-guard { steps { let @n = 0; while true { set @n += 1; print @n } until @n == 2; all { { wait until @n == 3; print "seen" }; { wait 1s; set @n = 3 } } } }
test "a standing condition follows the variables of its plan" {
  start local-guard
  run
  expect printed "1", "seen"
}
plan binder { steps { wait until item(n: @n) and @n > 1; wait 1s; print @n } }
test "wait until binds its first match for the rest of the block" {
  start binder
  add item(n: 1)
  let @i = add item(n: 2)
  set @i.n = 5
  run
  expect printed "2"
}
action flop @n: int { when @n in [1, 2]; on request; effect { fail "flop {@n}" } }
plan flopper { steps { do flop } }
test "when binds a parameter of a request, and do hands up the last failure" {
  start flopper
  run
  expect printed "0s flopper: flop 2"
}
action fix { on request }
action fix-a is fix { when p.n == 0; priority 2; effect { if not p.a { fail "a" }; print "fixed" } }
action fix-b is fix { needs false; effect { } }
plan fixer { steps { do fix } }
test "a failed alternative returns only after it has stopped holding" {
  start fixer
  run
  set p.a = true
  run
  expect printed nothing
  set p.n = 1; set p.n = 0
  run
  expect printed "fixed"
}
action needs-a { on request; when not p.a; effect { } }
plan loser { steps { do needs-a } }
test "a do fails when its last alternative lapses" {
  start loser
  set p.a = true
  run
  expect printed "0s loser: no alternative"
}
action slow-start { after 2s; effect { print "{now} slow" } }
plan timed-requests { steps { wait 1s; do slow-start } }
test "after applies to a request" {
  start timed-requests
  run
  expect printed "3s slow"
}
action pursuit { on request }
plan pursuit-a is pursuit { priority 10; steps { print "a"; wait 2s; print "a done" }; finally { print "a over" } }
plan pursuit-b is pursuit { priority p.n; needs not p.b; steps { print "b"; wait 1s } }
plan chooser { steps { do pursuit reconsider 5 until p.a } }
test "reconsider needs more than the margin, from an alternative that does not wait" {
  start chooser
  step
  set p.n = 15
  set p.b = true; set p.n = 99
  expect printed "a"
  set p.b = false
  expect printed "a over"
  expect next pursuit-b rated 199
}
plan pursuit-timer { steps { wait 2s; set p.n = 99 } }
test "reconsider is tested before the plan moves" {
  start pursuit-timer; start chooser
  run
  expect printed "a", "a over", "b"
}
event bell
plan patient { on bell; after 2s; priority waited / 1s + p.n; steps { wait 5s; do say "x" needs true } }
test "a running plan is rated now, with waited frozen at adoption" {
  emit bell
  run for 3s
  set p.n = 10
  start busy
  run for 5s
  expect possible say rated 112
}
plan busy { steps { do toil 1h } }
plan inner { weight 3; steps { do say "x" weight 5 } }
plan outer { steps { { do inner } weight 2 } }
test "weights multiply through blocks and subplans" {
  start outer
  expect next inner rated 200
  step
  expect next say rated 3000
  expect decision(name: "inner", weight: 3)
}
plan two-toils { steps { all { do toil 2s; do toil 3s; { wait 1s; print "{now} meanwhile" } }; print now } }
test "plans move while the agent is busy" {
  start two-toils
  run
  expect printed "0s toil", "1s meanwhile", "2s toil", "5s"
}
plan paused-toil { steps { do toil 2s needs not p.a; print "{now} after" } }
test "a do ends when its takes is over even if its needs is false" {
  start paused-toil
  step
  set p.a = true
  run
  expect printed "0s toil", "2s after"
}
plan fixed-sentence { steps { do say "{p.n}" } }
test "a sentence is evaluated when its step starts" {
  start fixed-sentence
  set p.n = 4
  run
  expect printed "0s 0"
}
plan parent-of { steps { do hold "kid" }; finally { print "parent over" } }
action mourn { on removed decision(name: "parent-of"); effect { print "mourn" } }
test "a stopped root stops what is below it first, and its removal triggers" {
  start parent-of
  step
  if @d: parent-of { stop @d }
  run
  expect printed "kid over", "parent over", "mourn"
}
