# Spontaneous communication: forklifts tell each other what they have seen of the bays.
use "planning.dsl"

## Tells a forklift whom it can ask.
event roster { crew: [agent] }

agent informed-forklift is route-planner {
  concept colleague { key who: agent }
  ## A bay where it has taken a box, or has heard of that.
  concept haul { key at: cell }

  action meet { on roster(crew: @crew); effect { for @who in @crew and @who != self { add colleague(who: @who) } } }
  action remember-haul { on changed content(at: @at, box: none); effect { add haul(at: @at) } }

  plan query-box-info is social {
    when @goal: quest(colour: @colour) and exists(colleague())
    until not @goal: quest
    steps {
      while true {
        do ask ([@who for colleague(who: @who)]) about (term(name: "bays", words: [@colour])) -> @answers
        take-in([@fact for @answer in @answers and @fact in @answer.facts], @colour)
        # News matters once it is near.
        wait ticks(max(6, manhattan(me.at, nerves.bound-for ?? me.at) / 2))
      }
    }
  }

  action give-box-info @topic for @asker is answer, social {
    when @topic.name == "bays"
    effect {
      let @colour = @topic.words[0]
      let @bays = bays-of(@colour)
      return [
        term-of("useless", [@bay.at for @bay in @bays and is-ruled-out(@bay, @colour)]),
        term-of("found", [@bay.at for @bay in @bays and haul(at: @bay.at)]),
        term-of("claimed", [@bay.from for visit(bay: @bay, colour: @colour)])
      ]
    }
  }

  # Shelves only empty and the truck only fills, so news that a bay is of no use never goes stale.
  fn take-in(@facts: [term], @colour: text) {
    for @at in said(@facts, "useless") and not (content(at: @at, box: @box) and @box != wanted(@colour)) {
      add content(at: @at, box: if @colour == "truck" then "taken" else none)
      set nerves.upsets += 1
    }
    for @at in said(@facts, "found") { add haul(at: @at) }
    let @claims = said(@facts, "claimed")
    for @rack: known-rack(colour: @colour) {
      # A shelf on which the looks have paid is likely to have more. A look takes about three steps.
      let @looks = count(@bay in @rack.bays and content(at: @bay.at))
      let @finds = count(@bay in @rack.bays and haul(at: @bay.at))
      for @bay in @rack.bays {
        let @crowd = count(@claim in @claims and @claim.y == @bay.from.y and manhattan(@claim, @bay.from) < 6)
        add surcharge(
          at: @bay.at, cost: 3 * (@looks + 1) / (@finds + 0.5) + 2 * @crowd + (if @bay.from in @claims then 8 else 0)
        )
      }
    }
  }
}

fn said(@facts: [term], @name: text) -> [cell] =
  [@at for @fact in @facts and @fact.name == @name and @at in cells-in(@fact)]
