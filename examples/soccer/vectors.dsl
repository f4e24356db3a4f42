# Points and directions in the plane.

use std/math

record vec { x: number = 0, y: number = 0 }

fn plus(@a: vec, @b: vec) -> vec = vec(x: @a.x + @b.x, y: @a.y + @b.y)
fn minus(@a: vec, @b: vec) -> vec = vec(x: @a.x - @b.x, y: @a.y - @b.y)
fn scaled(@v: vec, @factor: number) -> vec = vec(x: @v.x * @factor, y: @v.y * @factor)
fn norm(@x: number, @y: number) -> number = sqrt(@x * @x + @y * @y)
fn size(@v: vec) -> number = norm(@v.x, @v.y)
fn distance(@a: vec, @b: vec) -> number = norm(@a.x - @b.x, @a.y - @b.y)
fn resized(@v: vec, @size: number) -> vec = scaled(@v, @size / max(size(@v), 0.001))
fn capped(@v: vec, @size: number) -> vec = if size(@v) > @size then resized(@v, @size) else @v

## The point `@length` along the way from `@from` to `@to`, and no further than that.
fn towards(@from: vec, @to: vec, @length: number) -> vec = plus(@from, capped(minus(@to, @from), @length))

## How near the straight way from `@from` to `@to` comes to a point.
fn clearance(@point: vec, @from: vec, @to: vec) -> number {
  let @dx = @to.x - @from.x
  let @dy = @to.y - @from.y
  let @along = (@point.x - @from.x) * @dx + (@point.y - @from.y) * @dy
  let @share = clamp(@along / max(@dx * @dx + @dy * @dy, 0.001), 0, 1)
  return norm(@from.x + @share * @dx - @point.x, @from.y + @share * @dy - @point.y)
}

## Off by up to `@error` along each axis.
fn blurred(@v: vec, @error: number) -> vec =
  vec(x: @v.x + @error * (2 * random() - 1), y: @v.y + @error * (2 * random() - 1))
