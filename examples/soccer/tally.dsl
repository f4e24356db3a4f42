# The commentary and the statistics. They hold what the players say that they intend against what the pitch saw.

use "options.dsl"

## With `statistics`, a `tally` for each team takes the place of the commentary.
concept fixture { key name: text, length: time = 1min, statistics: bool = false }
object friendly: fixture(name: "friendly")

## A *loss* is one attacking player whose team loses the ball in play, and `delay` sums the ticks until each defends.
## A *switch* is a change of tactic under one top-level option, and a *reversal* one that undoes another within 1s.
concept sheet {
  key team: team
  goals: int = 0
  attempted: int = 0
  completed: int = 0
  losses: int = 0
  at-once: int = 0
  delay: number = 0
  switches: int = 0
  reversals: int = 0
}
output event tally {
  team: team
  players: int
  goals: int
  attempted: int
  completed: int
  losses: int
  at-once: int
  delay: number
  switches: int
  reversals: int
}

concept mind { key player: footballer, top-level: text = "", tactic: text?, previous: text?, since: time = 0s }
concept attempt { key runner: footballer, wall: agent, laid-off: bool = false }
concept loss { key player: footballer, at: time, mid-double-pass: bool }

fn say(@words: text) { if not friendly.statistics { print "{now}\t{@words}" } }
fn score() -> text = "red {sum(@n for sheet(team: red, goals: @n))}, blue {sum(@n for sheet(team: blue, goals: @n))}"

action note-top-level {
  on took-up(top-level: true, name: @name, sender: @player)
  effect {
    add mind(player: @player, top-level: @name, tactic: none, previous: none)
    if @name == "defend" and @loss: loss(player: @player) {
      if @loss.mid-double-pass {
        say("  {@player} turns to defence {if now == @loss.at then "in the same tick" else "{now - @loss.at} later"}")
      }
      if now == @loss.at and @sheet: sheet(team: @player.team) { set @sheet.at-once += 1 }
      settle(@loss)
    }
  }
}

fn settle(@loss: loss) {
  if @sheet: sheet(team: @loss.player.team) {
    set @sheet.losses += 1
    set @sheet.delay += (now - @loss.at) / tick()
  }
  remove @loss
}

action note-tactic {
  on took-up(top-level: false, name: @name, partner: @partner, sender: @player)
  effect {
    let @sheet = add sheet(team: @player.team)
    if @mind: mind(player: @player) and @mind.tactic != @name {
      if @mind.tactic != none { set @sheet.switches += 1 }
      if @mind.previous == @name and now - @mind.since <= 1s { set @sheet.reversals += 1 }
      set @mind.previous = @mind.tactic
      set @mind.tactic = @name
      set @mind.since = now
    }
    if let @wall = @partner {
      add attempt(runner: @player, wall: @wall, laid-off: false)
      set @sheet.attempted += 1
      say("{@player} has an opponent in the way, and calls a double pass with {@wall}")
    }
  }
}

action note-end {
  on gave-up-double-pass(sender: @runner)
  effect { if @attempt: attempt(runner: @runner) { say("  {@runner} gives it up"); remove @attempt } }
}

action note-gain {
  on gained(player: @player, from: @from, tackle: @tackle)
  effect {
    # The ball is back before these have reacted, so their delay is at least this.
    for @loss: loss and @loss.player.team == @player.team { settle(@loss) }
    if let @loser = @from and @loser.team != @player.team {
      for mind(player: @other, top-level: "attack") and @other.team == @loser.team {
        add loss(player: @other, at: now, mid-double-pass: attempt(runner: @other))
      }
    }
    if now == 0s { say("{@player} kicks off for {@player.team}") }
    for @attempt: attempt { follow(@attempt, @player, @tackle) }
  }
}

fn follow(@attempt: attempt, @player: footballer, @tackle: bool) {
  if @player == @attempt.wall and not @attempt.laid-off {
    set @attempt.laid-off = true
    say("  {@player} takes the pass while {@attempt.runner} runs on")
    return
  }
  if @player == @attempt.runner and @attempt.laid-off and @sheet: sheet(team: @player.team) {
    set @sheet.completed += 1
    say("  {@player} has it back: a double pass!")
  } else {
    say("  {@player} {if @tackle then "wins the ball" else "intercepts"}")
  }
  remove @attempt
}

action note-goal {
  on scored(team: @team, player: @player)
  effect {
    let @sheet = add sheet(team: @team)
    set @sheet.goals += 1
    for @attempt: attempt { remove @attempt }
    let @kind = if let @last = @player and @last.team != @team then "own goal" else "goal"
    say("{@kind} by {@player}: {score()}")
  }
}

plan referee {
  steps {
    if count(team()) > 2 or count(fixture()) > 1 {
      fail "the teams are `red` and `blue`, and the fixture is `friendly`"
    }
    for @team: team { add sheet(team: @team) }
    # The whistle comes between two ticks, when all of the last one has been noted.
    wait friendly.length + tick() / 2
    say("full time: {score()}")
    for @s: sheet and friendly.statistics {
      emit tally(
        team: @s.team, players: count(footballer(team: @s.team)), goals: @s.goals, attempted: @s.attempted,
        completed: @s.completed, losses: @s.losses, at-once: @s.at-once, delay: @s.delay, switches: @s.switches,
        reversals: @s.reversals
      )
    }
  }
  finally { for @agent: agent and @agent != self { remove @agent } }
}
