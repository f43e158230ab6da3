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
  raw: {type: Sparsify}
edges:
  - bridge.bridged -> raw.reading
  - raw.belief -> decider.belief
  - bridge.bridged_batch -> raw.batch
  - raw.batch_beliefs -> archive.batch_contexts
phases:
  recode: {order: [archive.recall, scaler.recode, bridge.recode, raw.recode, archive.restore]}
