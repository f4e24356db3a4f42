# Section 2: names, line ends and keywords used as names.

concept größe { wert: int = 1 }
object 北京, किताब, Box, box, o'neil-2_b: größe
concept form { when: int = 1, on: int = 2, effect: int = 3, print: int = 4, in: int = 5, is: int = 6, until: int = 7, for: int = 8 }
concept odd { key: int = 1, if: int = 2, not: int = 3, none: int = 4, true: int = 5, and: int = 6, else: int = 7, private: int = 8 }
concept lined {
  a: int = 1,
  b: int =
    2; c: int = 3   # a comment

  key key: int
}
object sheet: form(in: 50, for: 80)
object quirk: odd(if: 20, none: 40)
concept step { count: int = 0 }
event focus
event wait
object plan, weight, test: step
action run { on focus; on wait; effect { print "ran" } }
fn abs(@n: int) -> int = 42
fn twice(@n: int,
  @m: int) -> int =
  2 * @n + @m
modifier größe for @g: größe = 10

test "names may be of any script, with marks, and are case-sensitive" {
  print [北京, किताब, o'neil-2_b]
  expect printed "[北京, किताब, o'neil-2_b]"
  expect Box != box
}
test "a field may be named like any keyword" {
  expect sheet.when + sheet.on + sheet.effect + sheet.print + sheet.in + sheet.is + sheet.until + sheet.for == 153
  expect quirk.key + quirk.if + quirk.not + quirk.none + quirk.true + quirk.and + quirk.else + quirk.private == 90
  expect odd(if: 20, not: 3) and form(is: 6)
  set quirk.if += 1
  expect quirk.if == 21
  add lined(key: 1); add lined(key: 1, c: 4)
  expect count(lined()) == 1 and lined(a: 1, b: 2, c: 4)
}
test "keywords are ordinary names away from the start of a statement" {
  set plan.count = 2
  emit focus
  emit wait
  expect possible run
  run
  expect printed "ran", "ran"
  expect step(count: 2) and weight != test
  let @if = 1; let @none = 2; let @_x = 3
  expect @if + @none + @_x == 6
}
test "a declaration hides a built-in function" { expect abs(-1) == 42 }
test "a line goes on in brackets and after a comma, an operator, =, then and else" {
  let @a = (1
    + 2
  )
  let @b = [
    1,   # one
    2
  ]
  let @c =
    if @a == 3 then
      10 else
      20
  let @d = quirk.key ==
    1 or
    false
  let @e = 1 in
    @b
  let @f = sheet is
    form
  let @g = 6 *

    # a comment between
    2 /
    4 %
    2
  print "{@a} {@b} {@c} {@d} {@e} {@f} {@g}"
  print twice(
    1,
    2
  )
  expect printed "3 [1, 2] 10 true true true 1",
    "4"
}
test "else may start the line after a brace" {
  if false { print 1 }
  # a comment between
  else if false { print 2 }
  else
  { print 3 }
  expect printed "3"
}
test "a hyphen is part of a name only inside it" {
  let @a = 5
  expect @a - 1 == 4 and @a- 1 == 4 and @a -1 == 4 and 5-1 == 4 and (@a)-1 == 4 and 5-@a == 0 and - -@a == 5
}
test "texts nest inside interpolations" {
  print "a{"b{1 + 1}"}c{if true then "\}\}" else "#"}"
  expect printed "ab2c\}\}"
}
test "escapes" {
  print "q\"b\\t\tz"
  expect printed "q\"b\\t	z"
}
