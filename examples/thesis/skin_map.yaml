# A lattice of kernels that unfolds over the positions of touch sensors (figure 7).
format: 1
inputs:
  skin: float32[sensors, 3]
  touch: float32[sensors]
nodes:
  map: {type: TopographicMap, side: 16, ordering: 20000, samples_per_tick: 200}
edges:
  - skin -> map.positions
  - touch -> map.reading
