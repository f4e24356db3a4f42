# A test bed for the paper's three predictions about more specific plans (its section 5).
#
# The errand robot passes three stores a second at random, and has time for one action a second. Its task is to find ten sales at
# good, cheap shoe stores. A `trial` fact picks one of five plans, each more specific than the last.

use std/math

concept store { liked: bool, low-priced: bool, sale: bool }
concept clothing-store is store
concept shoe-store is clothing-store
modifier good for @store: store = @store.liked
modifier cheap for @store: store = @store.low-priced

## Level 0 has no focus. At `weight` 0 a plan is matched but changes no choice, which shows what matching alone costs.
concept trial { level: int, weight: number = 1, sales: int = 10 }

## Counts of actions: all that became possible or ran, and those among them that fit the plan.
concept tally {
  possible: int = 0
  ran: int = 0
  fitting: int = 0
  fitting-ran: int = 0
  delay: time = 0s
  found: int = 0
}
object counts: tally
output event finished { possible: int, ran: int, fitting: int, fitting-ran: int, delay: time }

event passing { store: store, at: time }
event sign-seen { store: store, at: time }

action survey-sale at @store: store { expires 5s; takes 1s }

action look-for-sale at @store is survey-sale {
  on passing(store: @store, at: @since)
  effect {
    count-run(@store, @since)
    if @store.sale {
      emit sign-seen(store: @store, at: now)
      count-possible(@store)
    }
  }
}

action evaluate-sale at @store is survey-sale {
  on sign-seen(store: @store, at: @since)
  effect {
    count-run(@store, @since)
    if depth(@store) == 5 { set counts.found += 1 }
  }
}

plan shop at @level: int with @weight: number {
  weight @weight
  steps {
    if @level == 1 { focus survey-sale at store }
    if @level == 2 { focus survey-sale at clothing-store }
    if @level == 3 { focus survey-sale at shoe-store }
    if @level == 4 { focus survey-sale at good shoe-store }
    if @level == 5 { focus survey-sale at good cheap shoe-store }
  }
}

## The most specific level whose sentence the store fits.
fn depth(@store: store) -> int =
  if not @store is clothing-store then 1 else
  if not @store is shoe-store then 2 else
  if not @store.liked then 3 else
  if not @store.low-priced then 4 else 5

fn fits(@store: store) -> bool = trial(level: @level, weight: @weight) and @weight > 0 and depth(@store) >= @level

fn count-possible(@store: store) {
  set counts.possible += 1
  if fits(@store) { set counts.fitting += 1 }
}

fn count-run(@store: store, @since: time) {
  set counts.ran += 1
  if fits(@store) {
    set counts.fitting-ran += 1
    set counts.delay += now - @since
  }
}

## Each further term of the sentences holds for half of the stores.
fn new-store() -> store {
  let @liked = chance(0.5)
  let @low = chance(0.5)
  let @sale = chance(0.5)
  if chance(0.5) { return add store(liked: @liked, low-priced: @low, sale: @sale) lasting 11s }
  if chance(0.5) { return add clothing-store(liked: @liked, low-priced: @low, sale: @sale) lasting 11s }
  return add shoe-store(liked: @liked, low-priced: @low, sale: @sale) lasting 11s
}

plan drive {
  steps {
    if not trial() { add trial(level: 5) }
    for trial(level: @level, weight: @weight, sales: @sales) {
      start shop at @level with @weight
      while counts.found < @sales {
        wait -log(1 - random()) * 1s / 3
        let @store = new-store()
        emit passing(store: @store, at: now)
        count-possible(@store)
      }
    }
    emit finished(
      possible: counts.possible, ran: counts.ran, fitting: counts.fitting, fitting-ran: counts.fitting-ran,
      delay: counts.delay
    )
    for @shop: shop { stop @shop }
  }
}
start drive
