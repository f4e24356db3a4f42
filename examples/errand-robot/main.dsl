# The errand robot of Hayes-Roth's "Opportunistic Control of Action in Intelligent Agents".
#
# The robot drives east on Jackson Avenue. What it passes makes actions possible; its plans say which kinds of
# action it wants; the best match runs. The paper gives the hierarchies, the plans P0, P1 and P2-B, and the
# ratings. The street, the times and the other steps of P2 are made up for this example.

# ---- Concepts (the paper's figure 5) ----

concept place
concept store is place { average-purchase-price: int = 50, liked: bool = false, sale: bool = false }
concept clothing-store is store
concept shoe-store is clothing-store
concept dress-store is clothing-store
concept adult-clothing-store is clothing-store
concept art-store is store
concept furniture-store is store
concept stationery-store is store
concept vehicle is place
concept parking-space is place

object manny's: shoe-store(average-purchase-price: 80, liked: true, sale: true)
object vera's: dress-store(average-purchase-price: 95, liked: true, sale: true)
object truc: adult-clothing-store(average-purchase-price: 40, sale: true)
object artifactory: art-store(sale: true)
object paperie: stationery-store
object sofa-city: furniture-store
object curb: place
object bus: vehicle
object free-space: parking-space

concept thing { place: place }
concept landscape is thing
concept person is thing
object roses: landscape(place: manny's)
object acacias: landscape(place: curb)
object passengers: person(place: bus)

## The robot's picture of its own day. `arrival` and `appointment` count from when it leaves home.
concept diary { arrival: time = 20min, appointment: time = 30min }
object day: diary
concept deed { what: text }

modifier good for @s: store = @s.liked
modifier expensive for @s: clothing-store = @s.average-purchase-price

# ---- Events ----

event passing { place: place }
event sign-seen { store: store }
event good-sale { store: store }
event hazard { what: text }

# ---- Actions (the paper's figure 4) ----

## A chance to look at something is gone once the robot has driven past.
action gather-information { average-time = 5; expires 4s; takes 1s }

action survey-sale at @store: store is gather-information { }

action look-for-sale at @store is survey-sale {
  average-time = 8
  on passing(place: @store)
  effect {
    report("look for a sale at {@store}")
    if @store.sale { emit sign-seen(store: @store) }
  }
}

action evaluate-sale at @store is survey-sale {
  on sign-seen(store: @store)
  effect {
    report("evaluate the sale at {@store}")
    if @store.liked { emit good-sale(store: @store) }
  }
}

action go-to-sale at @store is survey-sale {
  on good-sale(store: @store)
  effect {
    report("go to the sale at {@store}")
    set day.arrival += 12min
  }
}

action look-around at @thing: thing in @location: place is gather-information { }

action admire @landscape: landscape at @location is look-around {
  on passing(place: @location)
  when @landscape: landscape(place: @location)
  effect { report("admire the {@landscape}") }
}

action observe @occupants: person in @vehicle: vehicle is look-around {
  on passing(place: @vehicle)
  when @occupants: person(place: @vehicle)
  effect { report("observe the {@occupants} in the {@vehicle}") }
}

# The paper's cross-reference table: these parameters play the same part in their sentences.
correspond @store, @location, @vehicle
correspond @thing, @landscape, @occupants

modifier quickly for @a: gather-information = 100 - 10 * @a.average-time
modifier reactively for @a: survey-sale = not @a is look-for-sale
modifier aesthetically for @a: look-around = @a is admire
modifier socially for @a: look-around = @a is observe

action drive { }
action brake for @what: text is drive { on hazard(what: @what); takes 2s; effect { report("brake for {@what}") } }
action park in @space: parking-space is drive { on passing(place: @space); takes 5s; effect { report("park") } }

action keep-appointment { takes 30min; effect { report("keep the appointment") } }
action go-home { takes 20min; effect { report("go home") } }

## Prints an action with the scheduler's reason for choosing it.
fn report(@deed: text) {
  add deed(what: @deed)
  print "{now}\t{@deed}"
  print "\t    {rationale}"
}

# ---- The control plan (the paper's figure 2) ----

action maintain-plan { }

## A control knowledge source. It is triggered and rated like any action, but what it changes is the plan.
action make-up-time is maintain-plan {
  when day.arrival > day.appointment and @survey: decision(name: "survey-sale")
  effect {
    report("running late: give up the sales")
    stop @survey
  }
}

## P0 and P1 stand all day, and outweigh any errand.
plan drive-safely { steps { focus drive weight 2 } }
plan keep-to-the-plan { steps { focus maintain-plan weight 3 } }

## P2-B.
plan shop { steps { focus survey-sale at clothing-store } }

## P2 is a sequence.
plan run-errands {
  steps {
    print "Standing plans: P0 favours driving (weight 2), and P1 favours mending the plan (weight 3)."
    print "An action gets 100 for a full match with a focus, 50 for a half, and the highest sum runs."
    print "\nP2-A: leave home"
    jackson-avenue()
    emit hazard(what: "a pedestrian") after 7s
    emit hazard(what: "a red light") after 20s
    emit hazard(what: "a cyclist") after 35s

    print "\nP2-B: survey sales at clothing stores"
    try {
      do shop lasting 38s
    } else {
      print "\nP2-B is cut short"
    }

    print "\nP2-C: only drive, until parked"
    race { focus only drive; focus park times 1 }

    print "\nP2-D: keep the appointment"
    do keep-appointment

    print "\nP2-E: go home"
    do go-home
    for @standing: decision(parent: none) and not @standing is run-errands { stop @standing }
  }
}

start drive-safely
start keep-to-the-plan
start run-errands

## What the robot will pass, and when.
fn jackson-avenue() {
  emit passing(place: curb) after 1s
  emit passing(place: truc) after 1s
  emit passing(place: artifactory) after 6s
  emit passing(place: bus) after 7s
  emit passing(place: paperie) after 13s
  emit passing(place: manny's) after 20s
  emit passing(place: vera's) after 30s
  emit passing(place: sofa-city) after 34s
  emit passing(place: free-space) after 40s
}

# ---- Tests ----

plan choosy-shopping { steps { focus quickly survey-sale at good clothing-store } }

test "section 3.2.2: looking at Manny's rates 80, and at Truc 55" {
  for @errands: run-errands { stop @errands }
  start choosy-shopping
  emit passing(place: truc)
  emit passing(place: manny's)
  expect possible look-for-sale at truc rated 55
  expect next look-for-sale at manny's rated 80
}

test "section 2.3: the right action at the right store rates 100, half right 50, and all wrong 0" {
  step
  emit passing(place: curb)
  emit passing(place: manny's)
  emit sign-seen(store: artifactory)
  emit sign-seen(store: manny's)
  expect possible evaluate-sale at manny's rated 100
  expect possible admire roses at manny's rated 50
  expect possible evaluate-sale at artifactory rated 50
  expect possible admire acacias at curb rated 0
}

test "section 3.2.1: modifiers narrow a plan" {
  emit passing(place: vera's)
  emit sign-seen(store: truc)
  expect possible survey-sale at good expensive clothing-store
  expect possible reactively survey-sale at clothing-store
  expect impossible reactively survey-sale at good clothing-store
  emit passing(place: bus)
  expect possible socially look-around at person in vehicle
  expect impossible aesthetically look-around
}

## Table 1 is about P2-B alone, so the robot has time to spare and only these stores have a sale.
fn sales-at(@stores: [store]) {
  for @s: store { set @s.sale = @s in @stores }
  set day.appointment = 1d
}

fn did(@deed: text) -> bool = deed(what: @deed)
fn evaluated() -> [store] = [@s for @s: store and did("evaluate the sale at {@s}")]

test "table 1, row 1: with few demands and a sale at Manny's, it surveys that sale" {
  sales-at([manny's])
  run
  expect evaluated() == [manny's] and did("go to the sale at manny's")
}

test "table 1, row 2: with many demands it surveys none of three sales" {
  sales-at([truc, manny's, vera's])
  for @n in range(0, 18) { emit hazard(what: "traffic") after 1s + @n * 2s }
  run
  expect evaluated() == [] and not did("look for a sale at manny's")
}

test "table 1, row 3: with few demands and no sales, it admires the roses" {
  sales-at([])
  run
  expect evaluated() == [] and did("look for a sale at manny's") and did("admire the roses")
}

test "table 1, row 4: with sales everywhere, it surveys the clothing stores and what else there is time for" {
  sales-at([@s for @s: store])
  run
  expect evaluated() == [manny's, vera's, truc, artifactory, paperie, sofa-city]
}

test "table 1, row 5: with a sale only at the stationery store, it takes the half match" {
  sales-at([paperie])
  run
  expect evaluated() == [paperie]
}

test "driving comes before a sale" {
  step
  emit sign-seen(store: manny's)
  emit hazard(what: "a dog")
  expect next brake rated 200
}

test "when it is late, a control knowledge source ends the shopping" {
  run for 25s
  expect did("running late: give up the sales") and not shop()
  run
  expect not did("look for a sale at vera's") and did("park") and did("keep the appointment")
}

test "when it is not late, the shopping goes on" {
  set day.appointment = 1h
  run
  expect did("go to the sale at vera's") and not did("running late: give up the sales")
}
