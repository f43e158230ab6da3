# One node of the belief network, which learns from a stream of vectors (section 4.5).
format: 1
inputs:
  sample: float32[n]
nodes:
  beliefs: {type: BeliefNetwork, direct: 64, leaf_gain: 0, root_kernels: 16, root_overlap: 2}
edges:
  - sample -> beliefs.reading
order: [beliefs.sense, beliefs.learn]
