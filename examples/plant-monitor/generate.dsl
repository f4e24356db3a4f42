# Writes the simulated machine's readings as a table: `opportune run generate.dsl > series.csv`.

use "simulation.dsl"

action write-series {
  on started
  effect {
    schedule-incidents()
    print "timestamp,value"
    for @n in range(0, floor(simulator.length / simulator.period)) {
      let @t = @n * simulator.period
      let @reading = measure(@t)
      if let @value = @reading { print "{@t / 1s},{@value}" }
    }
  }
}
