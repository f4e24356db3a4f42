# The contract net of `std/negotiation`.
use std/negotiation

agent painter is contractor {
  price: int
  thinks: time = 0s
  works: time = 1min
  spills: bool = false
  plan quote @task is estimate { when @task.name == "paint"; steps { wait self.thinks; return self.price } }
  plan paint @task is fulfil {
    steps { wait self.works; if self.spills { fail "spilt" }; return [term(name: "bill", values: [self.price])] }
    finally { print "{now} {self} stops" }
  }
}

agent landlord is contract-manager {
  plan have @job: text done-among @firms: [agent] {
    steps {
      try {
        do contract-out (term(name: @job)) among @firms allowing (5min) -> @result
        print "{now} {@result.speaker} bills {@result.facts[0].values[0]}"
      } else @why {
        print "{now} {@why}"
      }
    }
  }
}

object owner: landlord
object dear: painter(price: 9)
object fair: painter(price: 5)
object late: painter(price: 1, thinks: 3s)
object slow: painter(price: 2, works: 1h)
object messy: painter(price: 3, spills: true)

test "the cheapest bid wins" {
  agent owner
  start have "paint" done-among ([dear, fair])
  run
  expect printed "60s fair stops", "60s fair bills 5"
}

test "a bid after the deadline does not count" {
  agent owner
  start have "paint" done-among ([late, dear])
  run
  expect printed "62s dear stops", "62s dear bills 9"
}

test "a contractor that overruns is stopped, one that fails is passed over, and the next gets the task" {
  agent owner
  start have "paint" done-among ([fair, messy, slow])
  run
  expect printed "300s slow stops", "360s messy stops", "420s fair stops", "420s fair bills 5"
}

test "the manager learns why no one did it" {
  agent owner
  start have "plumb" done-among ([dear, fair])
  start have "paint" done-among ([messy])
  run
  expect printed "0s no bids", "60s messy stops", "60s spilt"
}

test "stopping the manager stops the work" {
  agent owner
  start have "paint" done-among ([slow])
  run for 10s
  for @plan: have { stop @plan }
  run
  expect printed "10s slow stops"
}
