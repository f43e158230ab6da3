# sapience_plus, but an empty cell stores nothing unless the decider tells it to.
format: 1
extends: sapience_plus
nodes:
  memory: {eager: false}
