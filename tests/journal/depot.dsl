# A little of everything that a journal must keep: agents, plans in mid-step, timers, lifetimes, focuses and chance.
use std/math

event order { n: int, at: time }
event done { n: int, by: text }
output event shipped { n: int, at: time, by: text, open: int }
output event audit { total: int, hot: int }

concept job { key n: int, urgent: bool }
concept hot { n: int }
concept ledger { total: int = 0 }
object books: ledger

agent packer {
  speed: time
  plan pack @n: int -> text {
    steps {
      wait self.speed * random()
      if chance(0.1) { fail "dropped" }
      return "{self}"
    }
  }
  action tire { on every 50s; effect { remove self } }
}

action accept { on order(n: @n); effect { add job(n: @n, urgent: chance(0.3)); add hot(n: @n) lasting 7s until not job(n: @n) } }
action hire { when count(packer()) < 3; immediate; effect { while count(packer()) < 3 { add packer(speed: pick([1s, 2s, 4s])) } } }
modifier urgent for @job: job = @job.urgent

plan handle @job: job {
  when @job: job
  steps {
    try {
      do pack (@job.n) by pick([@p for @p: packer]) -> @by within 3s
      emit done(n: @job.n, by: @by) after 1s
    } else @why {
      emit done(n: @job.n, by: @why)
    }
    wait for done(n: @job.n, by: @who)
    emit shipped(n: @job.n, at: now, by: @who, open: count(job()))
    set books.total += @job.n
    remove @job
  }
}

plan manage {
  steps { while true { focus handle urgent job lasting 20s; emit audit(total: books.total, hot: count(hot())) } until not waiting() }
  finally { emit audit(total: books.total, hot: -1) }
}
concept waiting
object more: waiting
action close { on input-ended; effect { remove more } }
start manage
