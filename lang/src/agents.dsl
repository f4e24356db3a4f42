# What a program has as soon as it declares an agent. Its own names hide these.

## Any agent.
agent agent

## The agent that the top level of the program describes.
object main: agent

## Comes back to an agent whose message was for one that no longer exists.
event undelivered { to: agent, message: text }

## The root plan under which an agent works on what another has asked for with `do ... by`.
plan delegated from @client: agent { steps { } }
