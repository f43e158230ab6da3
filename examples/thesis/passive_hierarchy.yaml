# Section 10.1's minimal system: a belief network that only watches, and expects no change.
# It has 16 patches and their parent, of 36 kernels each, and a root of 100.
format: 1
inputs:
  frame: float32[32, 32]
nodes:
  retina: {type: Retina}
  beliefs: {type: BeliefNetwork, width: 0.3, patch_overlap: 1, root_overlap: 1, settling: 5000, mean_rate: 0.002}
  sequence: {type: NaiveMemory, nodes: all}
edges:
  - frame -> retina.observation
  - retina.readings -> beliefs.reading
  - beliefs.likelihood -> sequence.belief
  - {from: sequence.prediction, to: beliefs.prediction, delay: 1}
order: [retina, beliefs.sense, beliefs.expect, beliefs.believe, beliefs.learn,
        sequence.read, sequence.learn, sequence.shift, sequence.predict]
outputs:
  forecast: beliefs.forecast
