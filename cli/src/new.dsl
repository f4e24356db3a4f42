# A gardener waters the driest plant first.

use std/math

# The world.
concept plant { moisture: int }
object basil: plant(moisture: 30)
object fern: plant(moisture: 10)
object cactus: plant(moisture: 60)

# What is possible.
action water @plant: plant {
  when @plant: plant and @plant.moisture < 50
  takes 5s
  effect {
    print "{now}: watering the {@plant}"
    set @plant.moisture = round(clamp(@plant.moisture + 80, 0, 100))
  }
}

# What is wanted.
modifier dry for @plant: plant = 100 - @plant.moisture

plan tend {
  steps {
    focus water dry plant until done
    print "{now}: nothing is thirsty"
  }
}
start tend

test "the driest plant comes first" {
  expect next water fern
  run
  expect not (@plant: plant and @plant.moisture < 50)
}
