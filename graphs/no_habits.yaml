# sapience_plus without its Parallel Decision Memory.
format: 1
extends: sapience_plus
nodes:
  habits: null
