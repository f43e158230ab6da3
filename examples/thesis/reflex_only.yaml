# The reflex of sapience_2009, with no brain behind it.
format: 1
inputs:
  angles: float32[n]
nodes:
  scaler: {type: Scaler}
  reflex: {type: RandomReflex}
edges:
  - angles -> scaler.reading
  - scaler.scaled -> reflex.reading
  - scaler.ready -> reflex.ready
order: [scaler, scaler.refresh, scaler.commit, reflex]
outputs:
  action: reflex.action
