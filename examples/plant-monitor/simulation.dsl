# A made-up machine: its temperature has a daily swing, a slow wander and noise, and things go wrong with it.

concept simulation {
  key id: int = 0
  length: time = 10d
  period: time = 15min
  level: number = 60
  swing: number = 1.5
  wander: number = 0.7
  ## How long the wander takes to forget where it was.
  memory: time = 6h
  noise: number = 0.4
  drift: number = 0
}

object simulator: simulation

concept incident { from: time, length: time }
## The temperature moves by `size` over `ramp`, and stays there until the fault is over.
concept fault is incident { size: number, ramp: time = 1min }
concept outage is incident

## Gives the machine its usual bad week, unless `--facts` has given it another.
fn schedule-incidents() {
  if incident() { return }
  add fault(from: 4d + 10h, length: 15min, size: 9000)
  add fault(from: 5d + 22h, length: 8h, size: 12, ramp: 3h)
  add outage(from: 8d + 9h, length: 4h)
}

## The reading at this time, or none in an outage. Call it once for each period.
fn measure(@t: time) -> number? {
  let @kept = exp(-(simulator.period / simulator.memory))
  set simulator.drift = @kept * simulator.drift + sqrt(1 - @kept * @kept) * simulator.wander * gaussian()
  if @o: outage and during(@o, @t) { return none }

  let @days = @t / 1d
  let @daily = simulator.swing * (1 - 4 * abs(@days - floor(@days) - 0.5))
  let @faults = sum(@f.size * min(1, (@t - @f.from + simulator.period) / @f.ramp) for @f: fault and during(@f, @t))
  return round(100 * (simulator.level + @daily + simulator.drift + @faults + simulator.noise * gaussian())) / 100
}

private fn during(@i: incident, @t: time) -> bool = @i.from <= @t and @t < @i.from + @i.length

## Near enough to a standard normal draw.
private fn gaussian() -> number = 2 * (random() + random() + random()) - 3
