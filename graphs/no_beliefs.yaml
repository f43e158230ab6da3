# sapience_plus without its belief network, or the parts that work on beliefs: it decides on the readings.
format: 1
extends: sapience_plus
nodes:
  beliefs: null
  curiosity: null
  sequence: null
  memory: null
  conjunction: null
  onset: null
  venture: null
edges:
  - bridge.bridged -> slopes.reading
  - bridge.bridged -> reflex.reading
  - bridge.bridged_batch -> slopes.batch
