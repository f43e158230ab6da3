# Curiosity for what is new but can be predicted.
format: 1
extends: active_curious.yaml
nodes:
  curiosity: {type: Novelty}
