# Every kind of letter, and every kind of value. Only `main` prints, and each step waits for the last.

concept setting { key name: text, level: int }
object volume: setting(name: "volume", level: 1)
record point { x: number, tags: [text], next: point? }
event parcel { spot: point, after-all: time, flag: bool, big: int, about: setting, via: agent? }
event roll-call
event present { who: text }
event introduction { child: helper }

agent member {
  action answer { on roll-call(sender: @caller); effect { emit present(who: "{self}") to @caller } }
}
agent helper is member {
  boss: agent
  plan greet -> text { steps { return "{self} of {self.boss} at {volume.level}" } }
}
agent worker is member {
  concept note { level: int }
  object first: note(level: volume.level)
  action mirror {
    on parcel(spot: @s, after-all: @t, flag: @f, big: @b, about: @a, sender: @from)
    effect { emit parcel(spot: @s, after-all: @t, flag: @f, big: @b, about: @a, via: self) to @from after 10ms }
  }
  plan hire -> helper { steps { return add helper(boss: self) } }
  plan recall -> int { steps { return first.level } }
  plan halve @n: number -> number { steps { if @n < 0 { fail "negative" }; return @n / 2 } }
  plan dawdle { steps { wait 1h }; finally { emit present(who: "stopped") to main } }
}
object near: worker
object far: worker

action count { when volume.level > 0; effect { print "main acts" } }

plan tour {
  steps {
    do recall by far -> @level
    print "began at {@level}"
    let @spot = point(x: 0.1, tags: ["a\nb", "é"], next: point(x: 2, tags: []))
    emit parcel(spot: @spot, after-all: 1.5s, flag: true, big: 9223372036854775807, about: volume) to far
    wait for parcel(spot: @s, after-all: @t, flag: @f, big: @b, about: @a, via: @v)
    print "{@s} {@s == @spot} {@t} {@f} {@b} {@a} {@v}"
    do halve 5 by near -> @half
    print @half
    try { do halve (-1) by near } else { print "failed" }
    try { do dawdle by far within 100ms } else { wait for present(who: @how); print @how }
    do hire by far -> @child
    do greet by @child -> @greeting
    print "{@greeting}, {@child.boss}"
    emit roll-call to member
    wait for present(sender: near)
    wait for present(sender: far)
    wait for present(sender: @child)
    remove @child
    emit roll-call to @child
    wait for undelivered(to: @gone, message: @what)
    print "{@what} missed {@gone}"
    remove near
    try { do recall by near } else { print "near is gone" }
  }
}
start tour
