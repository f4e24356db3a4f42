# The five control modes, as five plans for one leg.

use "slope.dsl"

## `uncertainty` and `constraint`, from 0 to 1, place a mode in the space of situations: there it is at home.
action descend @leg: leg {
  uncertainty = 0.5
  constraint = 0.5
  on request
  until is-behind(@leg)
}

## A sequence of specific actions, carried out blind.
plan planning @leg is descend {
  uncertainty = 0.0
  constraint = 1.0
  steps {
    focus only study until done
    for @line in route(skier.ahead, skier.lane) { focus only ski @line times 1 }
  }
}

## Specific conditions and actions, prepared for every line, in no sequence.
plan reaction @leg is descend {
  uncertainty = 1.0
  constraint = 1.0
  steps {
    all {
      focus only study weight 3
      focus only look weight 2
      focus only ski promising line
    }
  }
}

## A general class of actions for each gate in turn, with neither preparation nor monitoring.
plan dead-reckoning @leg is descend {
  uncertainty = 0.0
  constraint = 0.0
  steps { focus only ski quick homing line }
}

## General responses to what is right ahead.
plan reflex @leg is descend {
  uncertainty = 1.0
  constraint = 0.0
  steps {
    all {
      focus only look weight 2
      focus only ski safe line
    }
  }
}

## Some of each: it prepares the approach to the gate, and looks where the map is least to be trusted.
plan strategic @leg is descend {
  uncertainty = 0.5
  constraint = 0.5
  steps {
    focus only study lower section until done
    all {
      focus only look at exposed section weight 2
      {
        focus only ski quick homing line until section(number: skier.ahead, studied: true)
        focus only ski promising line
      }
    }
  }
}

## The quickest way through the gate by the map, from a lane above a studied section.
private fn route(@number: int, @lane: int) -> [line] {
  if @section: section(number: @number, studied: true) and
      let @line = best(@next for @next in reach(@section, @lane) by -prospect(@next)) {
    return [@line] + route(@number + 1, @line.lane)
  }
  return []
}
