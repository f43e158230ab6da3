# sapience_plus without its Working Memory.
format: 1
extends: sapience_plus
nodes:
  memory: null
  conjunction: null
  onset: null
