# Sections 7 and 8: the match of sentences, and focuses.

concept place { score: int = 50 }
concept shop is place
concept stall is shop
concept park is place
object mall: shop(score: 80)
object cart: stall(score: 500)
object green: park(score: -5)
concept switch { on: bool = false }
object s: switch
event go { to: place }
event chat
event jolt
action move to @where: place { pace = 10 }
action walk to @spot: place is move { pace = 30; on go(to: @spot); effect { print "walk {@spot}" } }
action talk { on chat; priority 1000; effect { print "talk" } }
action flinch { on jolt; immediate; effect { print "flinch" } }
action say @t: text { effect { print @t } }
correspond @where, @middle
correspond @middle, @spot
modifier good for @p: place = @p.score
modifier cheap for @p: shop = 20
modifier cheap for @p: stall = 60
modifier above(@n: int) for @p: place = @p.score > @n
modifier fast for @a: move = @a.pace
modifier scenic for @a: move = @a.where is park
modifier late for @_a: move = now / 1s

plan f-good { steps { focus move to good place } }
test "a modifier is clamped, and a term of 0 still leaves the other terms" {
  start f-good
  emit go(to: mall); emit go(to: cart); emit go(to: green); emit chat
  expect possible walk to mall rated 95
  expect possible walk to cart rated 100
  expect possible walk to green rated 75
  expect possible talk rated 1000
  expect impossible walk to good park
  set mall.score = 40
  expect possible move to (if true then mall else cart) rated 85
}
plan f-cheap { steps { focus fast move to cheap above(100) shop } }
test "the most specific definition counts, and none gives 0" {
  start f-cheap
  emit go(to: mall); emit go(to: cart); emit go(to: green)
  expect possible walk to mall rated 52.5
  expect possible walk to cart rated 75.833
  expect possible walk to green rated 32.5
}
plan f-skip { steps { all { focus move to anything; focus scenic move weight -1; focus late move weight 2 } } }
test "anything skips, weights may be negative, and modifiers read parameters and now" {
  start f-skip
  emit go(to: green); emit go(to: mall)
  expect possible walk to green rated 100
  expect next walk to mall rated 150
}
plan f-only { steps { all { focus only move to shop; { wait 1s; do say "own" } } until s.on } }
plan other { steps { do say "other" } }
test "focus only lets through what fits, its own requests and immediate actions" {
  start f-only
  start other
  emit chat; emit go(to: green); emit go(to: mall); emit jolt
  expect possible talk
  run
  expect printed "flinch", "walk mall", "own"
  set s.on = true
  run
  expect printed "talk", "other", "walk green"
}
plan f-done { steps { focus move until done; print "done" } }
test "until done ends at once if nothing fits" {
  start f-done
  expect printed "done"
}
test "until done ends when the last fitting action has run" {
  emit go(to: mall); emit go(to: cart)
  start f-done
  run
  expect printed "walk mall", "walk cart", "done"
}
event chore { ok: bool }
action labour { on chore(ok: @ok); takes 2s; effect { if not @ok { fail "no" } } }
plan f-times @n: int { steps { focus labour times @n; print "{now} enough" } }
test "times counts failures and waits for the last takes" {
  start f-times 2
  emit chore(ok: false); emit chore(ok: true); emit chore(ok: true)
  run
  expect printed "2s enough"
}
test "times 0 ends at once" {
  start f-times 0
  expect printed "0s enough"
}
event call
plan visit { on call; steps { wait 3s } }
plan f-plan { steps { focus visit times 1; print "{now} visited" } }
test "times waits for a plan to be over" {
  start f-plan
  emit call
  run
  expect printed "3s visited"
}
plan f-needs { steps { focus only move needs s.on } }
test "a suspended focus neither rates nor excludes" {
  set s.on = true
  start f-needs
  emit go(to: mall); emit chat
  expect next walk rated 100
  set s.on = false
  expect next talk
  expect possible walk rated 0
}
action carry from @a: place to @b: place { effect { print "{@a} {@b}" } }
plan porter { steps { do carry from anything to park; do carry from stall } }
test "a skipped or omitted parameter of a request ranges over its class" {
  start porter
  run
  expect printed "mall green", "cart mall"
}
action scale @x: number at @t: time with @b: bool { effect { print "{@x} {@t} {@b}" } }
plan literals { steps { do scale 2 at 1s with true; do scale (-1.5) at (1s * 2) with (not true) } }
test "literals and expressions are heads" {
  start literals
  run
  expect printed "2 1s true", "-1.5 2s false"
}
plan rival { steps { all { focus move to mall; do inspect at mall } } }
action inspect at @spot: place { effect { } }
test "a request is also rated by focuses that match it in part" {
  start rival
  expect next inspect rated 150
}
