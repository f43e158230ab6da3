# sapience_plus with a PyTorch decider, which keeps the ports for acting and for replay.
format: 1
extends: sapience_plus
nodes:
  decider: {type: TorchDecider}
  archive: {first_sleep: 500, sleep_growth: 1000000}   # It cannot be refitted, so tile only once.
edges:
  - null -> decider.old_beliefs
  - null -> decider.new_beliefs
  - null -> decider.rehearsed
phases:
  refit: null
  wake_up: {order: [scaler.commit, beliefs.commit, archive.wake]}
