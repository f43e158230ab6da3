# sapience_plus without its Sequential Memory: every prior is uniform.
format: 1
extends: sapience_plus
nodes:
  sequence: null
