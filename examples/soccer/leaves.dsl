# The leaves of the option tree. Each aims its skill anew in every tick, and tests only what concerns its own job.

use "beliefs.dsl"
use "pitch.dsl"

agent athlete is observer {
  action run-to @spot: vec is skill { effect { emit dash(velocity: minus(@spot, world.me)) to ground } }

  action strike @target: vec at @speed: number is skill {
    effect { emit kick(velocity: resized(minus(@target, world.me), @speed)) to ground }
  }

  action move is leaf { lasting max(self.team.patience, tick()) }
  action play-ball is leaf { until not have-ball() }

  # ---- Without the ball ----

  plan chase is move {
    steps {
      let @holder = world.holder
      while true { wait until due(); do run-to (meeting-point()) } until world.holder != @holder
    }
  }

  plan get-free is move {
    until have-ball()
    steps { while true { wait until due(); do run-to (inside(vec(x: ball().x + 5, y: 9 * self.lane), 4)) } }
  }

  plan screen-goal is move {
    until have-ball()
    steps {
      while true { wait until due(); do run-to (towards(our-goal(), ball(), 0.25 * distance(our-goal(), ball()))) }
    }
  }

  plan shadow is move {
    until have-ball()
    steps { while true { wait until due(); do run-to (towards(threat(), our-goal(), 2)) } }
  }

  ## The nearest opponent who is not on the ball.
  fn threat() -> vec =
    best(@f.at for @f: figure(mate: false) and @f.who != world.last by -distance(@f.at, world.me)) ?? our-goal()

  plan sprint to @spot: vec past @wall: agent? is move {
    until released-by(@wall) or have-ball()
    steps { while true { wait until due(); do run-to @spot } }
  }

  fn released-by(@who: agent?) -> bool = world.last == @who and world.holder != @who

  # ---- With the ball ----

  plan carry is move, play-ball {
    steps { while true { wait until due(); do run-to (way-forward()) } }
  }

  ## To the goal, but round an opponent who is near.
  fn way-forward() -> vec {
    let @ahead = towards(world.me, their-goal(), 3)
    if distance(blocker(), world.me) > 4 { return @ahead }
    return vec(x: @ahead.x, y: @ahead.y + (if blocker().y > world.me.y then -3 else 3))
  }

  plan kick-to @mate: agent? making-for @spot: vec? is play-ball {
    steps {
      while true {
        wait until due()
        let @at = position(@mate)
        let @target = towards(@at, @spot ?? @at, 0.33 * distance(world.me, @at))
        do strike @target at (min(3.3, 2 + 0.15 * distance(world.me, @target)))
      }
    }
  }

  plan fire is play-ball {
    steps { while true { wait until due(); do strike (open-corner()) at (hardest-kick()) } }
  }

  fn open-corner() -> vec =
    best(@spot for @y in [-2, 0, 2] and let @spot = vec(x: half-length(), y: @y) by lane(world.me, @spot)) ??
    their-goal()
}
