# A guard walks her round, and leaves it to look into a noise. The game does the walking.

concept post { x: number }
object gate: post(x: 0)
object tower: post(x: 12)

event noise { x: number }
event calm
output event shout { words: text }

action walk to @x: number { external }

plan patrol {
  on started
  on calm
  steps {
    while true {
      for @post: post {
        do walk to (@post.x)
        emit shout(words: "All quiet at the {@post}.")
        wait 1s
      }
    }
  }
}

plan investigate {
  on noise(x: @x)
  when not investigate()
  steps {
    for @round: patrol { stop @round }
    emit shout(words: "Who goes there?")
    try {
      do walk to @x within 3s
      emit shout(words: "Only a cat.")
    } else {
      emit shout(words: "Too far. Back to my round.")
    }
    emit calm
  }
}
