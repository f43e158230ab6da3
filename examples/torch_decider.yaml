# sapience_plus with a PyTorch decider, and without the parts that work through the built-in one.
format: 1
extends: no_memory
nodes:
  decider: null
  habits: null
  curiosity: null
  sequence: null
  slopes: null
  venture: null
  vigilance: null
  motor: {levels: 3}
  network: {type: TorchDecider}
  archive: {first_sleep: 500, sleep_growth: 1000000}   # It cannot be refitted, so tile only once.
edges:
  - null -> beliefs.foreseen
  - beliefs.likelihood -> network.belief
  - motor.offered -> network.offered
  - network.choice -> motor.choices
  - beliefs.likelihood -> archive.context
  - motor.recognised -> archive.choice
  - archive.replay_* -> network.replay_*
order: [gaze, retina, scaler, bridge, beliefs.sense, beliefs.heed, motor.recognise, network, motor, reflex,
        handover, archive, archive.replay, network.learn]
phases:
  refit: null
