# Speech acts, and the simplest protocol: a question and its answers. Part of `std/negotiation`.

## What agents talk about: a topic, a fact, a task or an act, such as `term(name: "lift", values: [3])`.
record term { name: text, values: [int] = [], words: [text] = [] }

## One conversation. Its opener numbers it, so a late reply is never taken for the reply to something newer.
record dialogue { opener: agent, number: int }

## What one agent has said in answer to a question.
record testimony { speaker: agent, facts: [term] }

## Anything that one agent says to another. An action or a `wait for` can listen at any level of this hierarchy.
event speech-act { dialogue: dialogue }
## Wants something of the hearer.
event directive is speech-act
## Replies to a directive.
event response is speech-act

## Asks what the hearer knows about a topic.
event query is directive { topic: term }
## Tells facts.
event inform is response { facts: [term] }
## Agrees.
event accept is response
## Refuses.
event reject is response { reason: text }
## Takes back all that the speaker has asked or promised in this dialogue.
event retract is speech-act

## An agent that asks and answers.
agent speaker {
  ## How long it waits for a reply.
  patience: time = 2s

  concept dialogue-count { opened: int = 0 }
  object dialogues: dialogue-count
  ## A dialogue that someone has left. It is kept, since the plan that it ends may not have begun yet.
  concept retraction { key dialogue: dialogue }

  ## Hook: the facts to tell. With no alternative, or on failure, the question is rejected.
  action answer @topic: term for @asker: agent -> [term] { on request }

  ## A new dialogue of this agent's.
  fn open-dialogue() -> dialogue {
    set dialogues.opened += 1
    return dialogue(opener: self, number: dialogues.opened)
  }

  ## Asks all at once, and gives the answers that have come when all have replied or its patience ends.
  plan ask @hearers: [agent] about @topic: term -> [testimony] {
    steps {
      let @dialogue = open-dialogue()
      let @heard = [testimony(speaker: self, facts: []) for false]
      emit query(dialogue: @dialogue, topic: @topic) to @hearers
      try {
        all for @hearer in @hearers {
          wait for @reply: response(dialogue: @dialogue, sender: @hearer)
          if @reply is inform { set @heard = @heard + [testimony(speaker: @hearer, facts: @reply.facts)] }
        } within self.patience
      } else { }
      return @heard
    }
  }

  plan reply-to-query {
    on query(dialogue: @dialogue, topic: @topic, sender: @asker)
    steps {
      try {
        do answer @topic for @asker -> @facts
        emit inform(dialogue: @dialogue, facts: @facts) to @asker
      } else @why {
        emit reject(dialogue: @dialogue, reason: @why) to @asker
      }
    }
  }

  action note-retraction {
    on retract(dialogue: @dialogue)
    immediate
    effect { add retraction(dialogue: @dialogue) lasting self.patience }
  }

  # Every protocol here has time-outs, so late replies are expected.
  action drop-late-response { on response; immediate; effect { } }
}

test "a question that is rejected is over at once" {
  let @hearer = add speaker
  let @asker = add speaker
  agent @asker
  start ask ([@hearer]) about (term(name: "weather"))
  expect ask()
  run
  expect not ask() and now == 0s
}
