# The simulated world: an indoor pitch, where the ball bounces off the boards. Runs, kicks and sight are all noisy.

use std/math
use "rules.dsl"

## A player has got the ball. `from` had it last, and is `none` at a kick-off.
event gained { player: footballer, from: footballer?, tackle: bool = false }
event scored { team: team, player: footballer? }

agent pitch {
  ## A player who has kicked, or lost a tackle, can neither move nor play the ball until `recovers`.
  concept body { key player: footballer, at: vec, velocity: vec = vec(), recovers: time = 0s }
  concept ball-state { at: vec = vec(), velocity: vec = vec(), holder: body?, last: footballer?, kicked: vec? }
  object ball: ball-state

  fn sight-range() -> number = 25

  ## From the pitch's coordinates to a team's, or back.
  fn turned(@v: vec, @player: footballer) -> vec = if @player.team.heading == 1 then @v else scaled(@v, -1)

  action open { on started; when not body(); effect { kick-off(pick([@team for @team: team])) } }

  action take-dash {
    on dash(velocity: @velocity, sender: @player)
    when @body: body(player: @player)
    effect { set @body.velocity = turned(@velocity, @player) }
  }

  action take-kick {
    on kick(velocity: @velocity, sender: @player)
    effect {
      if let @holder = ball.holder and @holder.player == @player { set ball.kicked = turned(@velocity, @player) }
    }
  }

  action advance {
    on every tick()
    effect {
      release()
      for @body: body { move(@body) }
      if let @holder = ball.holder { contest(@holder) } else { roll-on() }
      if abs(ball.at.x) > half-length() { goal() } else { show(sight-range()) }
    }
  }

  fn release() {
    if let @holder = ball.holder and let @kicked = ball.kicked {
      let @velocity = capped(@kicked, hardest-kick())
      set ball.velocity = blurred(@velocity, 0.03 * size(@velocity) * size(@velocity) + 0.02)
      set @holder.recovers = now + tick()
      set ball.holder = none
    }
    set ball.kicked = none
  }

  fn move(@body: body) {
    let @step = capped(@body.velocity, if ball.holder == @body then dribbling-speed() else running-speed())
    if @body.recovers <= now { set @body.at = inside(plus(@body.at, blurred(@step, 0.1 * size(@step))), 0) }
    set @body.velocity = vec()
  }

  fn contest(@holder: body) {
    set ball.at = @holder.at
    let @rivals = [
      @body for @body: body and @body.player.team != @holder.player.team and @body.recovers <= now and
        distance(@body.at, ball.at) < 1.3 * reach()
    ]
    if len(@rivals) == 0 { return }
    let @rival = pick(@rivals)
    let @won = chance(0.5)
    let @beaten = if @won then @holder else @rival
    set @beaten.recovers = now + 5 * tick()
    if @won { give(@rival, true) }
  }

  fn roll-on() {
    let @from = ball.at
    let @to = plus(@from, ball.velocity)
    # A hard shot may get past a player.
    let @stoppable = chance(scale(size(ball.velocity), 6, 3) / 100)
    let @first = best(
      @body for @body: body and @body.recovers <= now and clearance(@body.at, @from, @to) < reach()
      by -distance(@body.at, @from)
    )
    if @stoppable and let @body = @first { give(@body, false); return }
    let @rebounds = abs(@to.x) > half-length() and abs(@to.y) > half-goal()
    set ball.velocity = vec(
      x: ball.velocity.x * (if @rebounds then -0.5 else roll()),
      y: ball.velocity.y * (if abs(@to.y) > half-width() then -0.5 else roll())
    )
    set ball.at = if @rebounds or abs(@to.y) > half-width() then inside(@to, 0) else @to
  }

  fn give(@body: body, @tackle: bool) {
    emit gained(player: @body.player, from: ball.last, tackle: @tackle) to main
    set ball.holder = @body
    set ball.last = @body.player
    set ball.at = @body.at
    set ball.velocity = vec()
  }

  fn goal() {
    for @team: team(heading: sign(ball.at.x)) { emit scored(team: @team, player: ball.last) to main }
    if @team: team(heading: -sign(ball.at.x)) { kick-off(@team) }
  }

  fn kick-off(@team: team) {
    set ball.last = none
    for @player: footballer {
      let @depth = if @player.team == @team then 6 else 9
      let @body =
        add body(player: @player, at: turned(blurred(vec(x: -@depth, y: 8 * @player.lane), 1), @player), recovers: now)
      if @player.team == @team and @player.lane == 0 { give(@body, false) }
    }
    # With play stopped, all have time to look round.
    show(4 * half-length())
  }

  ## Tells each player what it sees. The further away a thing is, the less exactly.
  fn show(@range: number) {
    for @viewer: body {
      let @others = [
        sighting(who: @body.player, at: seen(@body.at, @viewer))
        for @body: body and @body != @viewer and distance(@body.at, @viewer.at) < @range
      ]
      let @visible = distance(ball.at, @viewer.at) < @range
      emit sight(
        me: turned(@viewer.at, @viewer.player),
        others: @others,
        ball: if @visible then seen(ball.at, @viewer) else none,
        velocity: if @visible then turned(blurred(ball.velocity, 0.05 * size(ball.velocity)), @viewer.player) else
          vec(),
        holder: if @visible and ball.holder != none then ball.last else none
      ) to @viewer.player
    }
  }

  fn seen(@at: vec, @viewer: body) -> vec = turned(blurred(@at, 0.06 * distance(@at, @viewer.at)), @viewer.player)

  # ---- Scenes for the tests ----

  ## The runner has the ball, with the blocker ahead and the wall to one side. Only runner and wall can move.
  fn drill(@runner: footballer, @wall: footballer, @blocker: footballer) {
    for @player: footballer { add body(player: @player, at: vec(x: -12, y: 12), recovers: 1h) }
    add body(player: @blocker, at: vec(x: 7))
    add body(player: @wall, at: vec(x: 5, y: -8), recovers: now)
    give(add body(player: @runner, at: vec(), recovers: now), false)
    show(4 * half-length())
  }

  ## Puts a player in the way of the rolling ball.
  fn step-in(@player: footballer) { add body(player: @player, at: ball.at, recovers: now) }
}

object ground: pitch
