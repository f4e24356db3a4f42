# Agents: what each has of its own, and what they share.

concept colour
object red, blue: colour
concept vehicle { speed: int = 1 }
record cell { x: int, y: int }
event hello { words: text = "" }
event parcel { cells: [cell], colour: colour, friend: agent? }
event chore
action say @words: text { effect { print "{now} {self}: {@words}" } }

agent greeter {
  action greet { on request }
  plan answer { on hello(sender: @other); steps { do greet; emit chore to @other } }
}

agent robot is greeter, vehicle {
  rank: int
  concept tally { n: int = 0 }
  object seen: tally(n: self.rank * 10)
  action wave is greet { effect { set seen.n += 1 } }
  action work { on chore; takes 1s; effect { print "{now} {self} works" } }
  action unpack {
    on parcel(cells: @cells, colour: @colour, friend: @friend, sender: @sender)
    effect { print "{self} from {@sender}: {@cells} {@colour == red} {@friend}" }
  }
  plan announce { steps { do say "rank {self.rank}" } }
}

agent clerk {
  concept tally { papers: int }
  event file { sender: robot }
  action work { on file(sender: @robot); effect { add tally(papers: @robot.rank) } }
  action tick { on every 2s; effect { print "{now} tick" } }
  action make { on hello; effect { emit hello to (add robot(rank: 7)) } }
  action thank { on chore(sender: @sender); effect { print "thanks, {@sender}" } }
  action mourn { on removed @robot: robot; effect { print "{self} misses {@robot}" } }
}

object r1: robot(rank: 1)
object r2: robot(rank: 2, speed: 5)
object office: clerk

action notice { on chore(sender: @sender); effect { print "{now} main heard {@sender}" } }
action mend { on undelivered(to: @to, message: @name); effect { print "no {@to} for {@name}" } }

test "each agent has its own blackboard, and its fields are public" {
  emit hello to r2
  run
  expect printed "0s main heard r2"
  expect r2.speed == 5 and r1 is vehicle and count(robot()) == 2
  agent r1
  expect seen.n == 10 and self == r1
  agent r2
  expect seen.n == 21
}

test "each agent is busy by itself, on one clock" {
  emit chore to [r1, r2, r1]
  run
  expect printed "0s r1 works", "0s r2 works", "1s r1 works", "2s tick"
  expect now == 2s
}

test "a message to a class reaches all of it but the sender" {
  add robot(rank: 3)
  agent r1
  emit chore to robot after 500ms
  run
  expect printed "0.5s r2 works", "0.5s robot#1 works"
}

test "messages keep their order, and carry values, shared objects and agents" {
  let @new = add robot(rank: 3)
  emit parcel(cells: [cell(x: 1, y: 2)], colour: red, friend: @new) to r1
  emit parcel(cells: [], colour: blue) to r1
  run
  expect printed "r1 from main: [cell(x: 1, y: 2)] true robot#1", "r1 from main: [] false none"
}

test "a declared sender is filled in, with its type" {
  agent r2
  emit file to office
  agent office
  expect next work
  run
  expect tally(papers: 2)
}

test "any agent can ask for what the top level offers on request" {
  let @new = add robot(rank: 3)
  agent @new
  start announce
  run
  expect printed "0s robot#1: rank 3"
}

test "an agent makes another, and hears when it is removed" {
  emit hello to office
  run
  expect printed "thanks, office/robot#1"
  expect count(robot()) == 2
  agent office
  let @made = best(@r for @r: robot by @r.rank) ?? r1
  agent @made
  remove self
  run
  expect printed "office misses office/robot#1"
}

test "a message to an agent that is gone comes back" {
  remove r1
  emit chore to r1
  run
  expect printed "office misses r1", "no r1 for chore"
}

test "an effect that fails makes no agent and sends nothing" {
  start regret
  run
  expect printed nothing
  expect count(robot()) == 2
}
action rash { effect { emit chore to [r1, add robot(rank: 9)]; fail "no" } }
plan regret { steps { do rash } }

test "ticks belong to their agent, and keep no run alive" {
  run
  expect now == 0s
  run for 5s
  expect printed "2s tick", "4s tick"
}

concept setting { key name: text, value: int }
object limit: setting(name: "limit", value: 1)
test "a change from outside to a shared object reaches every agent, later ones too" {
  set limit.value = 2
  let @new = add robot(rank: 3)
  agent r1
  expect limit.value == 2
  agent @new
  expect limit.value == 2
}

event roll
event rolled { number: number }
agent gambler { action throw { on roll(sender: @asker); effect { emit rolled(number: random()) to @asker } } }
concept throw { key number: number }
action keep { on rolled(number: @number); effect { add throw(number: @number) } }
test "each agent has a random stream of its own" {
  emit roll to [add gambler, add gambler, add gambler]
  add throw(number: random())
  run
  expect count(throw()) == 4
}
