# sapience_2009 at the sizes of section 9.4: 60 belief nodes, 931 beliefs and 498 actions.
format: 1
extends: sapience_2009
params:
  range: [0, 1]   # of each joint's angle and force
inputs:
  vision: float32[32, 32]
  proprioception: float32[42]
  observation: null
  executed: null
  terminated: null
  truncated: null
nodes:
  beliefs: {patch_kernels: 9, root_kernels: 400, unbounded: $range}
  reflex: {unbounded: $range}
edges:
  - vision -> retina.observation
  - proprioception -> beliefs.pose
outputs:
  motor: handover.action
  action: null
