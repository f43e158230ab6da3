# The hierarchy, with a Sequential Memory that learns.
format: 1
extends: passive_hierarchy.yaml
nodes:
  sequence: {type: SequentialMemory, nodes: all, taps: 1, rate: 0.5}
