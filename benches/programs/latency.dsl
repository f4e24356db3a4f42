# Answers each event with a line. A routine event takes so many rounds of work first.

event reading { id: int, rounds: int }
event emergency { id: int }
output event answer { id: int, score: number }

action analyse {
  on reading(id: @id, rounds: @rounds)
  effect { emit answer(id: @id, score: sum(sqrt(@id + @i) for @i in range(0, @rounds))) }
}

action react {
  on emergency(id: @id)
  priority 100
  effect { emit answer(id: @id, score: 0) }
}
