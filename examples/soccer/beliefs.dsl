# What a player believes, from sight and calls alone, and what it makes of that.

use std/math
use "rules.dsl"

## "Play it back to me, I am running to `spot`."
event one-two { spot: vec, sender: footballer }

fn their-goal() -> vec = vec(x: half-length())
fn our-goal() -> vec = vec(x: -half-length())

agent observer is footballer {
  # ---- The world model ----

  ## `path` is where the ball will be in each of the next ticks, and `last` is who was last seen with it.
  concept world-model { me: vec = vec(), path: [vec] = [vec()], holder: footballer?, last: footballer? }
  object world: world-model

  ## Another player, where it was last seen.
  concept figure { key who: footballer, mate: bool, at: vec }
  concept call { key runner: footballer, spot: vec }

  action see is sense {
    on sight(me: @me, others: @others, ball: @ball, velocity: @velocity, holder: @holder)
    effect {
      set world.me = @me
      for @other in @others { add figure(who: @other.who, mate: @other.who.team == self.team, at: @other.at) }
      set world.holder = @holder
      set world.last = @holder ?? world.last
      if let @at = @ball {
        set world.path = course(@at, @velocity)
      } else if len(world.path) > 1 {
        set world.path = [world.path[@n] for @n in range(1, len(world.path))]
      }
    }
  }

  action hear is sense {
    on one-two(spot: @spot, sender: @runner)
    effect { add call(runner: @runner, spot: @spot) lasting 6 * tick() }
  }

  fn course(@at: vec, @velocity: vec) -> [vec] = if size(@velocity) < 0.1 then [@at] else [
    inside(plus(@at, scaled(@velocity, (1 - exp(@n * log(roll()))) / (1 - roll()))), 0) for @n in range(0, 8)
  ]

  fn ball() -> vec = world.path[0]
  fn have-ball() -> bool = world.holder == self
  fn position(@who: agent?) -> vec = best(@f.at for @f: figure and @f.who == @who by 0) ?? world.me

  ## The ticks that a player at `@at` needs to have the ball at the `@n`th point of its path.
  fn effort(@at: vec, @n: int) -> number = max(@n, distance(@at, world.path[@n]) / running-speed())
  fn least-effort(@at: vec) -> number = min(effort(@at, @n) for @n in range(0, len(world.path))) ?? 0
  fn meeting-point() -> vec =
    best(world.path[@n] for @n in range(0, len(world.path)) by -effort(world.me, @n)) ?? ball()

  ## How near the nearest opponent is to the way between two points.
  fn lane(@from: vec, @to: vec) -> number = min(clearance(@at, @from, @to) for figure(mate: false, at: @at)) ?? 99
  fn space(@at: vec) -> number = lane(@at, @at)

  ## The further off an opponent is, the longer it has to step into the way.
  fn can-pass(@to: vec) -> bool =
    not (figure(mate: false, at: @at) and clearance(@at, world.me, @to) < reach() + 0.3 * distance(world.me, @at))

  ## The nearest opponent on the goal side.
  fn blocker() -> vec =
    best(@at for figure(mate: false, at: @at) and @at.x > world.me.x - 1 by -distance(@at, world.me)) ?? our-goal()

  ## Where the runner of a double pass would get the ball back.
  fn behind-blocker() -> vec = inside(towards(world.me, their-goal(), 11), 3)

  # ---- What the executor tests above the leaves ----

  ## `lead` and `depth` say how much nearer this player is than any mate to the ball, and to their own goal.
  concept assessment {
    ours: bool = false
    on-ball: bool = false
    loose: bool = false
    lead: number = 0
    depth: number = 0
    room: number = 0
    shot: number = 0
    open: [agent] = []
    caller: footballer?
  }
  object game: assessment

  action read-game is assess {
    effect {
      set game.ours = let @last = world.last and @last.team == self.team
      set game.on-ball = have-ball()
      set game.loose = world.holder == none
      set game.caller = best(@runner for call(runner: @runner) by 0)
      if game.loose or not game.ours {
        set game.lead = (min(least-effort(@at) for figure(mate: true, at: @at)) ?? 99) - least-effort(world.me)
        set game.depth = (min(@at.x for figure(mate: true, at: @at)) ?? 99) - world.me.x
      }
      if have-ball() {
        set game.room = distance(world.me, blocker())
        set game.shot = scale(distance(world.me, their-goal()), 22, 7)
        set game.open =
          [@who for figure(who: @who, mate: true, at: @at) and distance(world.me, @at) > 5 and can-pass(@at)]
      }
    }
  }

  # ---- What the deliberator thinks about ----

  object opponent-in-the-way: standard-situation(
    threshold: 0.85,
    features: [
      feature(name: "room", low: 3, high: 10, tolerance: 3, weight: 2),
      feature(name: "to goal", low: 16, tolerance: 4, weight: 2),
      feature(name: "to mate", low: 6, high: 11, tolerance: 5),
      feature(name: "mate ahead", low: 2, high: 9, tolerance: 4),
      feature(name: "mate's space", low: 5, tolerance: 3, weight: 2),
      feature(name: "space behind", low: 4, tolerance: 4, weight: 2)
    ]
  )
  object free-mate-ahead: standard-situation(
    features: [
      feature(name: "mate ahead", low: 7, tolerance: 6, weight: 2),
      feature(name: "mate's space", low: 6, tolerance: 4, weight: 2),
      feature(name: "to mate", high: 18, tolerance: 6)
    ]
  )
  object hard-pressed: standard-situation(
    features: [
      feature(name: "room", high: 6, tolerance: 4, weight: 2),
      feature(name: "mate's space", low: 5, tolerance: 4, weight: 2),
      feature(name: "to mate", high: 16, tolerance: 6)
    ]
  )

  # It also asks what it would do if it had the ball, so as to be ready when it does.
  action look-round -> [situation] is survey {
    effect {
      if not game.ours and game.lead < 0 { return [] }
      let @own = [
        measure(name: "room", value: distance(world.me, blocker())),
        measure(name: "to goal", value: distance(world.me, their-goal())),
        measure(name: "space behind", value: space(behind-blocker()))
      ]
      return [
        situation(
          partner: @who,
          measures: @own + [
            measure(name: "to mate", value: distance(world.me, @at)),
            measure(name: "mate ahead", value: @at.x - world.me.x),
            measure(name: "mate's space", value: space(@at))
          ]
        )
        for figure(who: @who, mate: true, at: @at)
      ]
    }
  }
}
