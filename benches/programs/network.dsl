# `main` and one agent in another process. Each `trial` of the input prints its times in milliseconds.

event trial { exchanges: int, messages: int }
event ping
event pong
event number { n: int, is-last: bool }

agent echo {
  action answer { on ping; effect { emit pong to main } }
  action count { on number(is-last: @is-last); effect { if @is-last { emit pong to main } } }
}
object other: echo

plan measure {
  on trial(exchanges: @exchanges, messages: @messages)
  steps {
    let @n = 0
    while @n < @exchanges {
      let @sent = now
      emit ping to other
      wait for pong
      print "exchange {(now - @sent) / 1ms}"
      set @n += 1
    }
    let @began = now
    set @n = 0
    while @n < @messages {
      set @n += 1
      emit number(n: @n, is-last: @n == @messages) to other
    }
    wait for pong
    print "flood {(now - @began) / 1ms}"
  }
}
