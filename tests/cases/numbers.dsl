# Section 3: corners of numbers, times, lists, optionals and narrowing.

record point { x: number, y: number }
record segment { from: point, tags: [int], span: time, note: int? }
concept pet { age: int?, weight: number = 1, friend: pet?, scores: [number] = [] }
concept cat is pet { lives: int = 9 }
concept dog is pet
object tom: cat
object rex: dog(age: 3, friend: tom, scores: [1, 2])
fn half(@x: number) -> number = @x / 2
fn maybe(@n: int) -> number? = if @n > 0 then @n else none
fn even(@n: int) -> bool = if @n == 0 then true else uneven(@n - 1)
fn uneven(@n: int) -> bool = if @n == 0 then false else even(@n - 1)
fn sign(@n: int) -> int { if @n < 0 { return -1 } else if @n == 0 { return 0 } else { return 1 } }
fn noisy(@n: int) -> int { print @n; return @n }
fn early(@n: int) { if @n > 0 { return }; print "late" }

test "an int widens in arguments, results, fields, lists and records" {
  expect half(3) == 1.5 and maybe(2) == 2.0 and maybe(0) == none
  expect rex.scores == [1.0, 2.0] and [1, 2] == [1.0, 2.0] and point(x: 1, y: 2) == point(y: 2.0, x: 1.0)
  print [1, 2.5] + [3]
  print if true then 1 else 2.5
  print rex.age ?? 0.5
  expect printed "[1, 2.5, 3]", "1", "3"
}
test "a widened int computes as a number" {
  set tom.weight = 4_000_000_000
  print tom.weight * tom.weight
  let @x = if true then 4_000_000_000 else 0.5
  print @x * @x
  expect printed "16000000000000000000", "16000000000000000000"
}
test "ints have 64 bits" {
  print 9_223_372_036_854_775_807
  print -9_223_372_036_854_775_807 - 1
  expect printed "9223372036854775807", "-9223372036854775808"
  expect 9007199254740993 != 9007199254740992 and 9007199254740993 > 9007199254740992
  expect (-9_223_372_036_854_775_807 - 1) % -1 == 0
  expect sum(@n for @n in [9007199254740993, 2]) == 9007199254740995
  expect sum(@n for @n in [9_223_372_036_854_775_807, 1, -2]) == 9_223_372_036_854_775_806
}
test "rounding and remainders" {
  print [-7.5 % 2, 7.5 % -2, div(7, -2), div(-7, -2), round(0.49999999999999994), round(-0.5), ceil(-0.5), floor(3), round(3)]
  expect printed "[0.5, -0.5, -4, 3, 0, -1, 0, 3, 3]"
  expect 0.0 == -0.0 and -0.0 in [0]
  expect [5, 6][floor(1.5)] == 6 and [5, 6][min(1, 2)] == 6 and [5, 6][abs(-1)] == 6
  expect sqrt(16) == 4 and exp(0) == 1 and log(1) == 0 and max(1, 2.5) == 2.5
  expect 10 - 2 - 3 == 5 and 12 / 2 / 3 == 2 and 2 * 7 % 4 == 2 and -rex.scores[1] == -2
}
test "times add, subtract, scale and compare" {
  print [2 * 1s, 1s * 1.5, 1s - 3s, 1s / 3, 0.001ms, 0.5h, 1_000ms, 0s]
  expect printed "[2s, 1.5s, -2s, 0.333333s, 0.000001s, 1800s, 1s, 0s]"
  expect 60s == 1min and 1ms < 1s and 1s / 4s == 0.25
  expect sum(@t for @t in [1s, 2s]) == 3s and max(@t for @t in [1s, 2s]) == 2s and min(1s, 2s) == 1s
}
test "nested values print part by part" {
  print segment(from: point(x: 1, y: 2.5), tags: [], span: 1500ms, note: none)
  print [[1], [], [2, 3]]
  print [1, none]
  print tom.age
  print none
  print range(3, 1)
  expect printed "segment(from: point(x: 1, y: 2.5), tags: [], span: 1.5s, note: none)", "[[1], [], [2, 3]]", "[1, none]", "none", "none", "[]"
}
test "optionals compare as they are and unwrap in a chain" {
  expect tom.age != rex.age and tom.age == tom.age and rex.friend == tom and none == tom.friend
  expect tom.age ?? rex.age ?? 0 == 3
  expect (rex.friend ?? rex).age == none
  expect rex.age ?? div(1, 0) == 3
  expect pet(age: none) and count(pet(age: 3)) == 1
  print [@a for pet(age: @a)]
  expect printed "[none, 3]"
}
test "is narrows in and, if, for and aggregates" {
  expect sum(@p.lives for @p: pet and @p is cat) == 9
  for @p in [tom, rex] { if @p is cat and @p.lives > 1 { print @p.lives } }
  for @p: pet and @p is cat { print @p.lives }
  expect printed "9", "9"
  expect (if true then tom else rex).weight == 1
}
test "and, or and if evaluate only what they need" {
  expect not (false and 1 / 0 > 0)
  expect true or 1 / 0 > 0
  expect (if true then 1 else div(1, 0)) == 1
}
test "functions call each other, and may have effects in statements" {
  expect even(900) and sign(-4) == -1
  print noisy(1) + noisy(2)
  noisy(4)
  early(1); early(0)
  expect printed "1", "2", "3", "4", "late"
}
test "random draws stay in range" {
  for @_n in range(0, 50) { let @r = random(); if @r < 0 or @r > 1 or not (pick([3, 4]) in [3, 4]) { print "out" } }
  expect printed nothing
}
test "a let in a block shadows only to its end, and set reaches outward" {
  let @x = 1; let @y = 1
  if true { let @x = "two"; set @y = 2; print @x }
  print "{@x} {@y}"
  let @z = false or true
  expect @z
  expect printed "two", "1 2"
}
test "a variable first bound under or, not or exists is new again outside" {
  expect count(exists(@p: cat) and @p: pet) == 2
  expect count(not (@p: cat and @p.lives == 0) and @p: pet) == 2
  expect count((@p: cat or @p: dog) and @p: pet) == 2
}
test "a bound variable before a concept tests its class and that it is there" {
  let @p = if true then tom else rex
  expect @p: cat and not @p: dog
  remove tom
  expect not @p: cat
  expect @p is cat
}
test "aggregates nest, and a list is walked with its repeats" {
  expect count(@x in [1, 1]) == 2
  print [[@y for @y in range(0, @x)] for @x in [1, 2]]
  print mean(@x for @x in [1, 2])
  print best(@x for @x in [1, -3, 3] by @x * @x)
  expect printed "[[0], [0, 1]]", "1.5", "-3"
}
test "while binds its first match anew each round" {
  while @p: pet { print @p; remove @p }
  expect printed "tom", "rex"
}
