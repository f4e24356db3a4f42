# Sections 6 and 7: what renews a binding, and which stamp it carries.

concept knob { on: bool = false, a: int = 0, b: int = 0 }
object k1, k2, k3: knob
concept job { key id: int, size: int = 1, note: int = 0 }
action do-job { when job(id: @id, size: @_s); effect { print "job {@id}" } }
fn touch-two() { add job(id: 2, size: 5); add job(id: 1, size: 5); add job(id: 2, size: 6) }
fn there-and-back() { add job(id: 1, size: 9); add job(id: 1, size: 1) }

test "a named change restamps a binding that is not spent, and another change does not" {
  add job(id: 1); add job(id: 2); add job(id: 3)
  add job(id: 1, size: 2); add job(id: 2, note: 2)
  run
  expect printed "job 2", "job 3", "job 1"
}
test "a commit stamps objects in the order first touched" {
  add job(id: 1); add job(id: 2)
  touch-two()
  run
  expect printed "job 2", "job 1"
}
test "a change that is undone within the commit renews nothing" {
  add job(id: 1)
  run
  there-and-back()
  run
  expect printed "job 1"
}
test "a change that is undone by a later commit renews" {
  add job(id: 1)
  run
  add job(id: 1, size: 2); add job(id: 1, size: 1)
  run
  expect printed "job 1", "job 1"
}

concept owner { limit: int = 10 }
concept loan { owner: owner, sum: int = 1 }
action through { when @l: loan and @l.sum < @l.owner.limit; effect { print "loan" } }
test "a read through a further reference decides but does not renew" {
  let @o = add owner()
  let @l = add loan(owner: @o)
  run
  set @o.limit = 20
  run
  expect printed "loan"
  set @o.limit = 0; set @o.limit = 20
  run
  set @l.sum = 2
  run
  expect printed "loan", "loan"
}

concept probe
action with-named { when probe() and k1.a > 0; effect { print "probe" } }
test "a named object is not matched when the when matches another object" {
  add probe(); set k1.a = 1
  run
  set k1.a = 2
  run
  expect printed "probe"
}
action denoted { when knob(on: true) and k2.a >= 0; effect { print "knob" } }
test "name.field counts for the matched object that it denotes" {
  set k2.on = true; set k3.on = true
  run
  expect printed "knob", "knob"
  set k2.a = 1
  run
  expect printed "knob"
  set k3.a = 1
  run
  expect printed nothing
}
concept lamp { a: int = 0, b: int = 0 }
action under-not { when @l: lamp and not @l.a > 5 and (true or @l.b > 0); effect { print "lamp" } }
test "a field is named under not and or too" {
  let @l = add lamp()
  run
  set @l.a = 1
  run
  set @l.b = 1
  run
  expect printed "lamp", "lamp", "lamp"
}
concept crumb { n: int = 0 }
action counted { when let @n = count(crumb(n: @_n)) and @n > 0; effect { print "{@n} crumbs" } }
test "objects under an aggregate are not matched, yet the variable follows them" {
  add crumb(); add crumb()
  run
  let @c = add crumb()
  set @c.n = 1
  run
  expect printed "2 crumbs"
}
test "a binding with no matched object has stamp 0" {
  add job(id: 1); add crumb()
  run
  expect printed "1 crumbs", "job 1"
}
concept bag { items: [int] }
action each @x: int { when bag(items: @items) and @x in @items; once; effect { print @x } }
test "each distinct element is one binding" {
  let @b = add bag(items: [2, 1, 2])
  run
  set @b.items = [3, 1]
  run
  set @b.items = [1, 2]
  run
  expect printed "2", "1", "3", "2"
}
concept slot { n: int }
action by-parameter @n: int { when slot(n: @n); once; after 2s; effect { print "{now} slot {@n}" } }
test "a new parameter value is a new binding" {
  let @s = add slot(n: 1)
  run for 1s
  set @s.n = 2
  run
  set @s.n = 3
  run
  expect printed "3s slot 2", "5s slot 3"
}
concept cart
concept brake
action roll { when cart() and not brake(); effect { print "roll" } }
fn swap-brake() { let @b = add brake(); remove @b }
test "a condition that lapses between commits renews, and one that lapses inside a commit does not" {
  add cart()
  run
  swap-brake()
  run
  expect printed "roll"
  let @b = add brake()
  remove @b
  run
  expect printed "roll"
}
concept offer { n: int = 0 }
action fleeting { when offer(n: @n); needs k3.b > 0; expires 2s; effect { print "{now} offer {@n}" } }
test "a change does not restart expires, but renews what has expired" {
  let @o = add offer()
  run for 1s
  set @o.n = 1
  run for 1s
  expect impossible fleeting
  set @o.n = 2
  set k3.b = 1
  run
  expect printed "2s offer 2"
}
concept meter { n: int = 0 }
action aged { when meter(n: @_n); needs false; priority waited / 1s; effect { } }
test "a change does not restart waited" {
  let @m = add meter()
  run for 2s
  set @m.n = 1
  run for 1s
  expect possible aged rated 3
}
concept order { n: int = 0 }
plan serve { when order(n: @n); steps { print "{now} serve {@n}"; wait 2s } }
test "what would have renewed a running plan does so when it ends" {
  let @o = add order()
  run for 1s
  set @o.n = 1; set @o.n = 2
  run
  expect printed "0s serve 0", "2s serve 2"
}
concept call { open: bool = true }
plan answer { when call(open: true); once; steps { print "{now} answer"; wait 2s } }
test "a plan whose when lapsed and came back is possible only after it ends" {
  let @c = add call()
  run for 1s
  set @c.open = false; set @c.open = true
  expect impossible answer
  run
  expect printed "0s answer", "2s answer"
}
concept left { id: int }
concept right { id: int }
action pair { when left(id: @l) and right(id: @r); effect { print "{@l}{@r}" } }
test "a join has the newest stamp of its objects, then match order" {
  add right(id: 1); add left(id: 1); add left(id: 2); add right(id: 2)
  run
  expect printed "11", "21", "12", "22"
}
concept fuse { n: int = 0 }
action blow { when @f: fuse(n: @n); effect { set @f.n = @n + 1; fail "no" } }
test "a failed effect leaves its binding spent" {
  add fuse()
  step
  expect impossible blow
  expect fuse(n: 0)
}
concept gauge { n: int = 0 }
action base { when @g: gauge(n: @n) }
action derived is base { when @g.n < 5; effect { print "gauge {@n}" } }
test "an inherited when binds and names for the subclass" {
  let @g = add gauge()
  run
  set @g.n = 1
  run
  expect printed "gauge 0", "gauge 1"
}
