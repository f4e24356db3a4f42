# Behaviours and their hierarchy, after Durfee and Montgomery. Times are ticks from when all set off.

## A rectangle of places or other resources. All four bounds are part of it.
record region { left: int, top: int, right: int, bottom: int }

## The region of one place.
fn spot(@x: int, @y: int) -> region = region(left: @x, top: @y, right: @x, bottom: @y)

## Ticks. Both ends are part of it, so a place is free only a tick after it was left.
record span { from: int, to: int }

## The end of what never ends.
fn forever() -> int = 1_000_000_000

## A level of the hierarchy.
concept level { depth: int }
object abstract: level(depth: 0)
object intermediate: level(depth: 1)
object detailed: level(depth: 2)

## What an agent expects to do. It covers the waypoints `first` to `last` of its course, at the `depth` of a level.
record behaviour {
  who: agent
  what: text
  when: span
  where: region
  how: text
  why: text
  depth: int
  first: int
  last: int
}

## A place that is held from the tick `at` until the next waypoint's, and for at least `lasts`.
## Waypoints in a row with the same `leg` make one intermediate behaviour.
record waypoint { where: region, at: int, lasts: int = 1, leg: text = "", how: text = "" }

## A course at each level. `before` and `after` are the rests at its two ends, which hold a place too.
record hierarchy { whole: behaviour, legs: [behaviour], steps: [behaviour], before: behaviour, after: behaviour }

## Whether two regions share a place.
fn touches(@a: region, @b: region) -> bool =
  @a.left <= @b.right and @b.left <= @a.right and @a.top <= @b.bottom and @b.top <= @a.bottom

## Whether all of `@inner` lies in `@outer`.
fn encloses(@outer: region, @inner: region) -> bool =
  @outer.left <= @inner.left and @inner.right <= @outer.right and @outer.top <= @inner.top and
  @inner.bottom <= @outer.bottom

## One comparison: whether two behaviours may be in one place at one time.
fn may-conflict(@a: behaviour, @b: behaviour) -> bool =
  @a.when.from <= @b.when.to and @b.when.from <= @a.when.to and touches(@a.where, @b.where)

## The smallest behaviour that covers some others, which are in order of time.
fn summary-of(@parts: [behaviour], @what: text, @depth: int) -> behaviour {
  let @head = @parts[0]
  let @tail = @parts[len(@parts) - 1]
  let @where = @head.where
  for @part in @parts and not encloses(@where, @part.where) {
    set @where = region(
      left: min(@where.left, @part.where.left), top: min(@where.top, @part.where.top),
      right: max(@where.right, @part.where.right), bottom: max(@where.bottom, @part.where.bottom)
    )
  }
  return behaviour(
    who: @head.who, what: @what, when: span(from: @head.when.from, to: @tail.when.to), where: @where,
    how: @head.how, why: @head.why, depth: @depth, first: @head.first, last: @tail.last
  )
}

## Staying in a place. `@index` is that of the waypoint whose delay would put it off, or -1.
fn resting(@who: agent, @where: region, @from: int, @to: int, @index: int) -> behaviour = behaviour(
  who: @who, what: "rest", when: span(from: @from, to: @to), where: @where, how: "rest", why: "",
  depth: detailed.depth, first: @index, last: @index
)

## The hierarchy of a course. Above the steps, `what` is a leg or the goal, and `why` is the `what` of the level above.
fn hierarchy-of(@who: agent, @course: [waypoint], @what: text, @why: text) -> hierarchy {
  let @last = len(@course) - 1
  let @steps = [
    behaviour(
      who: @who, what: @point.how, when: span(from: @point.at, to: @course[min(@i + 1, @last)].at), where: @point.where,
      how: @point.how, why: @point.leg, depth: detailed.depth, first: @i, last: @i
    ) for @i in range(0, @last + 1) and let @point = @course[@i]
  ]
  let @starts = [@i for @i in range(0, @last + 2) and (@i == 0 or @i > @last or @course[@i].leg != @course[@i - 1].leg)]
  let @legs = [
    for-the-sake-of(
      @what, summary-of([@steps[@i] for @i in range(@from, @starts[@n + 1])], @course[@from].leg, intermediate.depth)
    )
    for @n in range(0, len(@starts) - 1) and let @from = @starts[@n]
  ]
  return hierarchy(
    whole: for-the-sake-of(@why, summary-of(@legs, @what, abstract.depth)), legs: @legs, steps: @steps,
    before: resting(@who, @course[0].where, 0, @course[0].at, -1),
    after: resting(@who, @course[@last].where, @course[@last].at, forever(), @last)
  )
}

private fn for-the-sake-of(@why: text, @it: behaviour) -> behaviour = behaviour(
  who: @it.who, what: @it.what, when: @it.when, where: @it.where, how: @it.how, why: @why,
  depth: @it.depth, first: @it.first, last: @it.last
)

## The behaviours one level below.
fn parts-of(@tree: hierarchy, @it: behaviour) -> [behaviour] =
  if @it.depth == abstract.depth then @tree.legs else [@tree.steps[@i] for @i in range(@it.first, @it.last + 1)]

## The tick of a course's last waypoint.
fn end-of(@course: [waypoint]) -> int = @course[len(@course) - 1].at

## The course with one waypoint no earlier than `@tick`. Later waits shrink to make up for it.
fn postponed(@course: [waypoint], @index: int, @tick: int) -> [waypoint] {
  let @result = [@course[@i] for @i in range(0, @index)]
  let @earliest = @tick
  for @i in range(@index, len(@course)) and let @point = @course[@i] {
    let @at = max(@point.at, @earliest)
    set @result += [waypoint(where: @point.where, at: @at, lasts: @point.lasts, leg: @point.leg, how: @point.how)]
    set @earliest = @at + @point.lasts
  }
  return @result
}

private agent walker { }

private fn sample-course() -> [waypoint] = [
  waypoint(where: spot(0, 0), at: 0, leg: "out", how: "walk"),
  waypoint(where: spot(1, 0), at: 1, leg: "out", how: "walk"),
  waypoint(where: spot(1, 1), at: 4, leg: "down", how: "walk"),
  waypoint(where: spot(1, 2), at: 5, leg: "down", how: "walk")
]

test "each level is the smallest that covers the one below" {
  let @tree = hierarchy-of(add walker, sample-course(), "fetch", "told to")
  expect [@leg.where for @leg in @tree.legs] ==
    [region(left: 0, top: 0, right: 1, bottom: 0), region(left: 1, top: 1, right: 1, bottom: 2)]
  expect [@leg.when for @leg in @tree.legs] == [span(from: 0, to: 4), span(from: 4, to: 5)]
  expect @tree.whole.where == region(left: 0, top: 0, right: 1, bottom: 2) and @tree.whole.when == span(from: 0, to: 5)
  expect parts-of(@tree, @tree.legs[1]) == [@tree.steps[2], @tree.steps[3]]
  expect [@tree.steps[0].why, @tree.legs[0].why, @tree.whole.why] == ["out", "fetch", "told to"]
  expect @tree.after.when == span(from: 5, to: forever())
}

test "a conflict takes both the place and the time" {
  let @who = add walker
  let @mine = resting(@who, spot(1, 1), 2, 4, 0)
  expect may-conflict(@mine, resting(@who, spot(1, 1), 4, 9, 0))
  expect not may-conflict(@mine, resting(@who, spot(1, 1), 5, 9, 0))
  expect not may-conflict(@mine, resting(@who, spot(1, 2), 2, 4, 0))
}

test "a delay carries on until a wait absorbs it" {
  expect [@point.at for @point in postponed(sample-course(), 1, 3)] == [0, 3, 4, 5]
  expect [@point.at for @point in postponed(sample-course(), 0, 4)] == [4, 5, 6, 7]
}
