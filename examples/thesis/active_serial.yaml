# Section 10.2: the belief network of section 10.1, with joints to feel and motors to move. Control
# passes from the reflex to the decider, whose only reward is curiosity: the error of the forecast.
format: 1
extends: sapience_2009
inputs:
  observation: null
  vision: float32[32, 32]
  angles: float32[21]
  forces: float32[21]
nodes:
  beliefs: {width: 0.3, patch_overlap: 1, root_overlap: 1, settling: 5000, mean_rate: 0.002}
  sequence: {type: NaiveMemory, nodes: all, taps: 1}
  curiosity: {type: PredictionError}
  habits: null
  memory: null
edges:
  - vision -> retina.observation
  - angles -> retina.observation
  - forces -> retina.observation
  - null -> decider.history
