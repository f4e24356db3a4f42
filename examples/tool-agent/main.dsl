# A buyer prices a list of parts, all at once. It asks a supplier, who is slow, unreliable and charges for each call,
# and falls back on last year's catalogue. `./run` binds both to small scripts; the tests use stubs.

use std/control

concept account { credits: int }
object budget: account(credits: 6)
concept priced { key part: text, price: number }

action price @part: text -> number { on request }

## A process for each call, at most three at once.
action quote @part: text attempt @attempt: int -> number {
  external
  needs count(quote()) < 3
  within 2s
}

plan ask-supplier-about @part is price {
  priority 10
  steps {
    for @attempt in range(1, 4) {
      if budget.credits > 0 { wait back-off(@attempt - 1, 100ms, 1s) }
      # Another part may have spent the last credit meanwhile.
      if budget.credits == 0 {
        print "{@part}: the budget is spent"
        fail "no credits"
      }
      set budget.credits -= 1
      try {
        do quote @part attempt @attempt -> @price
        print "{@part}: quoted at {@price} on attempt {@attempt}"
        return @price
      } else @why {
        print "{@part}: attempt {@attempt} failed: {if @why == "within" then "timed out" else @why}"
      }
    }
    fail "no quote"
  }
}

## The fallback, which comes up when the plan above fails. One process serves all of its calls.
action look-up @part is price {
  external
  within 2s
}

plan buy @parts: [text] {
  steps {
    all for @part in @parts {
      try {
        do price @part -> @price
        add priced(part: @part, price: @price)
      } else @why { print "{@part}: no price: {@why}" }
    }
    for @part in @parts and priced(part: @part, price: @price) { print "{@part} costs {@price}" }
    print "total {sum(@price for priced(price: @price))}, with {budget.credits} credits left"
  }
}

start buy (["bolt", "nut", "gear", "belt"])

test "calls run side by side, three at a time" {
  stub quote = 1 after 1s
  run for 0.5s
  expect count(quote()) == 3
  run
  expect now == 2s and count(priced()) == 4 and budget.credits == 2
}

test "a failed call is tried again after a pause" {
  stub quote { if @part == "gear" and @attempt == 1 { fail "busy" }; return 5 }
  run
  expect priced(part: "gear", price: 5) and budget.credits == 1 and now == 100ms
}

test "after three time-outs the catalogue answers" {
  set budget.credits = 100
  stub quote = 1 after if @part == "belt" then 1h else 0s
  stub look-up = 9
  run
  expect priced(part: "belt", price: 9) and priced(part: "nut", price: 1)
  expect now == 6.3s and budget.credits == 94
}

test "the budget bounds the calls" {
  stub quote { fail "down" } after 1s
  stub look-up = 2
  run
  expect count(priced(price: 2)) == 4 and budget.credits == 0
}

test "a part that nobody knows does not keep the others from being priced" {
  set budget.credits = 0
  stub look-up { if @part == "nut" { fail "not in the catalogue" }; return 2 }
  run
  expect count(priced()) == 3 and not priced(part: "nut")
}
