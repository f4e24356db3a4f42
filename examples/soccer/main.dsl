# Three-a-side soccer between players with Burkhard's Double Pass architecture, `std/double-pass`.
#
# `pitch.dsl` is the world. A player is built up from `beliefs.dsl`, `leaves.dsl` and `options.dsl`, and `tally.dsl`
# gives the commentary. Facts can change a `team` or the `fixture`.

use "tally.dsl"

object Rosa: player(team: red, lane: -1)
object Rita: player(team: red, lane: 0)
object Ruth: player(team: red, lane: 1)
object Bea: player(team: blue, lane: -1)
object Bess: player(team: blue, lane: 0)
object Bibi: player(team: blue, lane: 1)

start referee

test "a match has double passes, and ends by itself" {
  run
  expect sum(@n for sheet(completed: @n)) > 0 and not footballer()
}

test "an opponent in the way leads to a double pass, which both players intend" {
  agent ground
  drill(Rita, Rosa, Bess)
  run for 1s
  agent Rita
  expect attack() and double-pass(wall: Rosa) and sprint()
  agent Rosa
  expect play-wall()
  run for 1.4s
  agent main
  expect sheet(team: red, completed: 1)
}

test "the executor dribbles while the deliberator thinks" {
  agent ground
  drill(Rita, Rosa, Bess)
  run for 500ms
  agent Rita
  expect deliberator.thinking and not desire() and dribble() and world.me.x > 1
  run for 100ms
  expect desire(case: opponent-in-the-way, partner: Rosa) and double-pass()
}

test "losing the ball in the middle of a double pass changes the top-level option in the same tick" {
  agent ground
  drill(Rita, Rosa, Bess)
  run for 900ms
  step-in(Bess)
  run to 1s
  agent Rita
  expect attack() and double-pass() and sprint()
  run for 0s
  expect now == 1s and defend() and not attack() and not double-pass() and not sprint()
  expect defence() and not executor.may-act  # She has acted on it, too.
  agent main
  expect sheet(team: red, losses: 3, at-once: 3, delay: 0, completed: 0)
}

test "a player who tests only its leaf sees the loss, and runs on until the leaf ends" {
  agent ground
  drill(Rita, Rosa, Bess)
  run for 900ms
  agent Rita
  set executor.leaf-only = true
  agent ground
  step-in(Bess)
  run for 700ms
  agent Rita
  expect world.last == Bess and double-pass() and sprint()
  run for 200ms
  expect defend()
  agent main
  expect sheet(team: red, losses: 3, at-once: 2, delay: 4)
}

test "a player does not know what happens out of its sight" {
  agent ground
  drill(Rita, Rosa, Bess)
  run for 100ms
  for @body: body(player: Ruth) { set @body.at = vec(x: -24, y: 14) }
  run for 800ms
  step-in(Bess)
  run for 100ms
  agent Ruth
  expect attack() and world.last == Rita
}
