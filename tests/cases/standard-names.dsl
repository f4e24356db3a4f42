use std/math

fn min(@a: number, @b: number) -> number = 7

test "a program's names do not reach into the standard library" {
  expect min(1, 2) == 7 and clamp(1, 0, 3) == 1
}
