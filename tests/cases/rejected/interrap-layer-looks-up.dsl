use std/interrap

agent reflexes is behaviour-layer {
  plan peek is physical { when engagement(); steps { } }  # error: the cooperation layer's knowledge
}
