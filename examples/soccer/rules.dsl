# What the pitch and the players both know. Lengths are in metres, and speeds in metres a tick.
# The centre spot is the origin, and each team is told positions as if it played towards +x.

use std/double-pass
use "vectors.dsl"

fn tick() -> time = 200ms
fn half-length() -> number = 25
fn half-width() -> number = 15
fn half-goal() -> number = 3
fn running-speed() -> number = 1
fn dribbling-speed() -> number = 0.7
fn hardest-kick() -> number = 4
fn reach() -> number = 1

## The share of its speed that a rolling ball keeps in each tick.
fn roll() -> number = 0.92

fn inside(@at: vec, @border: number) -> vec = vec(
  x: clamp(@at.x, @border - half-length(), half-length() - @border),
  y: clamp(@at.y, @border - half-width(), half-width() - @border)
)

## `patience` is the longest that a player stays in one leaf. `heading` is 1 or -1.
concept team { key name: text, heading: int = 1, margin: number = 15, leaf-only: bool = false, patience: time = 1s }
object red: team(name: "red")
object blue: team(name: "blue", heading: -1)

## `lane` is -1, 0 or 1: the right wing, the centre or the left wing.
agent footballer is double-pass-agent { team: team, lane: int, thinking-time: time = 600ms }

record sighting { who: footballer, at: vec }

## `ball` and `holder` are `none` when the ball is out of sight.
event sight is percept { me: vec, others: [sighting], ball: vec?, velocity: vec, holder: footballer? }

event dash { velocity: vec, sender: footballer }
event kick { velocity: vec, sender: footballer }
