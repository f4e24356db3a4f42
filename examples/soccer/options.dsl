# The option tree above its leaves. An option's `priority` is its utility. Choices and guards go by `game` and the
# desires, which the executor renews in each tick.

use std/math
use "leaves.dsl"

## For the commentary and the statistics. No player hears these.
event took-up { name: text, top-level: bool, partner: agent?, sender: footballer }
event gave-up-double-pass { sender: footballer }

agent player is athlete {
  action heed-coach {
    on started
    immediate
    effect { set executor.margin = self.team.margin; set executor.leaf-only = self.team.leaf-only }
  }

  plan attack is behave {
    when game.ours
    until not game.ours
    steps { while true { do offence reconsider executor.margin } }
  }

  plan defend is behave {
    when not game.ours
    until game.ours
    steps { while true { do defence reconsider executor.margin } }
  }

  action tactic is option

  # ---- Offence ----

  action offence is tactic
  action with-ball is offence { when game.on-ball }

  plan shoot is with-ball { when game.shot > 0; priority game.shot; steps { do fire } }

  plan dribble is with-ball {
    priority 25 + 3 * min(game.room, 10)
    until not game.on-ball
    steps { while have-ball() { do carry } }
  }

  plan pass is with-ball {
    when desire(case: @case, partner: @partner, similarity: @fit) and @case != opponent-in-the-way and
      let @mate = @partner and @mate in game.open
    priority 70 * @fit
    steps { do kick-to @mate making-for (none) }
  }

  # The desire names only the partner. Where to run and how to kick are settled as late as they can be.
  plan double-pass with @wall: agent is with-ball {
    when desire(case: opponent-in-the-way, partner: @partner, similarity: @fit) and let @wall = @partner and
      @wall in game.open and game.room < 7
    priority 90 * @fit
    within 4s
    steps {
      let @spot = behind-blocker()
      emit one-two(spot: @spot) to @wall after tick()
      do kick-to @wall making-for (none)
      while not released-by(@wall) and not have-ball() { do sprint to @spot past @wall }
      while world.holder == none { do chase }
    }
    finally { emit gave-up-double-pass to main }
  }

  # The second role of the double pass.
  plan play-wall is offence {
    when let @runner = game.caller and call(runner: @runner, spot: @spot) and (game.loose or game.on-ball)
    priority 100
    within 3s
    steps {
      while world.holder == none { do chase }
      do kick-to @runner making-for @spot
    }
    finally { for @call: call { remove @call }; set game.caller = none }
  }

  plan fetch is offence {
    when game.loose
    priority 40 + clamp(8 * game.lead, -30, 30)
    until not game.loose
    steps { while true { do chase } }
  }

  plan support is offence {
    when not game.on-ball
    priority 40
    until game.on-ball
    steps { while true { do get-free } }
  }

  # ---- Defence ----

  action defence is tactic

  plan press is defence { priority 55 + clamp(8 * game.lead, -50, 50); steps { while true { do chase } } }
  plan cover is defence { priority 45 + clamp(4 * game.depth, -20, 20); steps { while true { do screen-goal } } }
  plan mark is defence { priority 40; steps { while true { do shadow } } }

  # ---- Thinking aloud ----

  action tell-top-level {
    on added @option: behave
    immediate
    effect { emit took-up(name: @option.name, top-level: true) to main }
  }

  action tell-tactic {
    on added @option: tactic
    immediate
    effect {
      let @partner = if @option is double-pass then @option.wall else none
      emit took-up(name: @option.name, top-level: false, partner: @partner) to main
    }
  }
}
