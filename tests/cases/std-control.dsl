# What `std/control` does to the choices of a program that uses it.

use std/control

event knock
event opened
event chore
concept order is time-bound

action sweep { on chore; priority ageing(waited, 10s); effect { print "swept at {now}" } }
action open { on knock; effect { emit opened } }
action greet { on opened; takes 3s; effect { emit opened } }
action serve @order: order { on added @order: order; effect { print @order.due } }

plan welcome { steps { focus greet } }
plan kitchen { steps { focus serve urgent(1min) order } }

test "goals are pursued once that is started" {
  start welcome
  emit chore
  emit knock
  expect next sweep
  start pursue-goals
  expect next open rated 50
}

test "an ageing action gets past a focus that is always served" {
  start welcome
  emit chore
  emit opened
  run for 1min
  expect printed "swept at 12s"
}

test "the earliest deadline goes first, also beyond the horizon" {
  start kitchen
  for @due in [2h, 30s, 1h] { add order(due: @due) }
  run
  expect printed "30s", "3600s", "7200s"
}
