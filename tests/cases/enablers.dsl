# `focus enablers`: an unserved focus rates the actions that lead to it.

concept part { ready: bool = false, colour: text = "grey" }
concept gear is part
object cog, wheel: gear
object bolt: part
concept jam
concept permit
concept stock { key id: int, level: int = 0 }

event go
event ordered
event delivered
event express is delivered
event unpacked { part: part }
event inspected { part: part }
event chat
event reply

plan pursue at @weight: number { steps { focus enablers weight @weight } }
plan pursue-briefly { steps { focus enablers lasting 1s } }

action idle { on go; effect { } }
action gossip { on go; on reply; effect { emit chat } }
action answer { on chat; effect { emit reply } }
action order { on go; on unpacked; effect { emit ordered } }
action ship { on ordered; effect { hurry() } }
action unpack { on delivered; effect { emit unpacked(part: cog) } }
action assemble { on unpacked; effect { } }
fn hurry() { emit express }

plan build { steps { focus assemble } }
plan build-only { steps { focus only assemble } }
plan avoid { steps { focus assemble weight -1 } }

test "a chain is followed through functions, subclasses and cycles, nearer first" {
  start pursue at 1
  start build
  emit go
  expect next order rated 25
  expect possible gossip rated 0
  emit ordered
  expect next ship rated 33.333
  step
  expect next unpack rated 50
}

test "nothing changes while the focus is served" {
  start pursue at 9
  start build
  emit delivered
  emit unpacked(part: cog)
  expect possible unpack rated 0
  expect next assemble rated 100
  step
  expect next unpack rated 450
}

test "it lasts as long as its step, and several steps count as the strongest" {
  start build
  start pursue-briefly
  run for 1s
  emit go
  expect next idle
  start pursue at 2
  start pursue at 1
  expect next order rated 50
  for @d: pursue { stop @d }
  expect possible order rated 0
}

test "an unwanted focus is not pursued, and `focus only` still shuts enablers out" {
  start pursue at 1
  start avoid
  emit delivered
  expect next unpack rated 0
  start build-only
  run
  expect possible unpack
}

action inspect @part: part { on go; when @part: part; effect { emit inspected(part: @part) } }
action inspect-all { on go; effect { emit inspected(part: bolt) } }
action admire @part: part { on go; when @part: gear; effect { } }
action mount @part: part { on inspected(part: @part); effect { } }
modifier ready for @p: part = @p.ready
plan mount-gear { steps { focus mount ready gear } }

test "an enabler's parameters count, and those that it lacks do not" {
  start pursue at 1
  start mount-gear
  set cog.ready = true
  emit go
  expect possible inspect cog rated 75
  expect possible inspect-all rated 75
  expect possible inspect bolt rated 25
  expect possible admire cog rated 50
}

test "an action that comes to fit serves the focus, until it stops" {
  start pursue at 1
  start mount-gear
  emit inspected(part: wheel)
  emit go
  expect possible inspect-all rated 75
  set wheel.ready = true
  expect possible inspect-all rated 0
  set wheel.ready = false
  expect possible inspect-all rated 75
}

event shift
action run-line { on shift; needs cog.ready and not jam() and permit() and stock(id: 1, level: 5); effect { } }
action prepare { on shift; effect { set cog.ready = true } }
action paint { on shift; effect { set cog.colour = "red" } }
action clear { on shift; effect { for @j: jam { remove @j } } }
action block { on shift; effect { add jam() } }
action license { on shift; effect { add permit() } }
action revoke { on shift; effect { for @p: permit { remove @p } } }
action restock { on shift; effect { add stock(id: 1, level: 5) } }
plan produce { steps { focus run-line } }

test "a waiting action is helped only by the changes that its `needs` could want" {
  start pursue at 1
  start produce
  emit shift
  expect possible prepare rated 50
  expect possible clear rated 50
  expect possible license rated 50
  expect possible restock rated 50
  expect possible paint rated 0
  expect possible block rated 0
  expect possible revoke rated 0
  step 4
  expect next run-line
}

event drill
action recoat { on changed part(colour: "red"); effect { } }
action mourn { on removed permit; effect { } }
action sound { effect { } }
plan rehearse { on drill; steps { do sound } }
plan watch { steps { all { focus recoat; focus mourn weight 2; focus sound weight 3 } } }

test "changes, removals and requests are triggers too" {
  start pursue at 1
  start watch
  emit shift
  emit drill
  expect possible paint rated 50
  expect possible prepare rated 0
  expect possible revoke rated 100
  expect next rehearse rated 150
  step
  emit drill
  expect possible rehearse rated 0
}

event called
action fetch { on request }
action fetch-now is fetch { on request; on called; needs not jam(); effect { print rationale } }
action phone is fetch { priority 80; effect { print rationale; emit called } }
plan errand { steps { do fetch } }
plan hurry-up { steps { focus fetch-now } }

test "an enabler does not displace an alternative that would serve the focus" {
  start pursue at 1
  start hurry-up
  add jam()
  start errand
  expect next phone
  for @j: jam { remove @j }
  expect next fetch-now
}

test "the rating names the chain" {
  start pursue at 1
  start hurry-up
  add jam()
  start errand
  step
  expect printed "rated 230: 100 for the step `do fetch`, 80 for its priority, 50 for enabling `fetch-now` (1 link from the unserved focus `fetch-now`); nothing else could run"
}
