# Arithmetic that modifiers and simulations often need.

## The value, held between `@low` and `@high`.
fn clamp(@value: number, @low: number, @high: number) -> number = max(@low, min(@value, @high))

## Where the value lies from `@worst` (0) to `@best` (100). Either end may be the higher.
fn scale(@value: number, @worst: number, @best: number) -> number =
  clamp(100 * (@value - @worst) / (@best - @worst), 0, 100)

## -1, 0 or 1.
fn sign(@value: number) -> int = if @value < 0 then -1 else if @value > 0 then 1 else 0

## True with this probability, from 0 to 1.
fn chance(@probability: number) -> bool = random() < @probability

## A random integer from `@from` up to `@to`, which is excluded as in `range`.
fn random-int(@from: int, @to: int) -> int = @from + floor(random() * (@to - @from))

test "clamp and scale hold their bounds" {
  expect [clamp(-1, 0, 10), clamp(5, 0, 10), clamp(11, 0, 10)] == [0, 5, 10]
  expect [scale(0, 10, 20), scale(15, 10, 20), scale(30, 10, 20)] == [0, 50, 100]
  expect scale(12, 20, 10) == 80
}

test "sign" {
  expect [sign(-0.5), sign(0), sign(3)] == [-1, 0, 1]
}

test "random draws keep to their range and reach all of it" {
  let @draws = [random-int(3, 6) for @_ in range(0, 200)]
  expect min(@n for @n in @draws) == 3 and max(@n for @n in @draws) == 5
  let @hits = count(@_ in range(0, 1000) and chance(0.25))
  expect 200 < @hits and @hits < 300
}
