concept sensor { key id: int, high: int = 100, place: string }
event reading { sensor: int, value: number }
objekt boiler: sensor(id: 1)

action check {
  on reading(sensor: @id, value: @value)
  when @s: sensr(id: @id) && @value > 3
  efect { print @value }
}

action report {
  on started
  effect {
    let @n = count(sensor())
    print “all sensors”
    print @n-1
    print "limit {boiler.hihg}"
    if @n = 3 { print 'three' }
    @n = 4
    wait 2s
    // done
    print abs(@n
    print 5sec
  }
}

action brake { on reading; effect { print "brake" } }
action open @s: sensor { effect { set @s.high = @s.high-1 } }
plan park { steps { do brake; do opn boiler; wait 5 } }
