# One node that sees every pixel. Its centres hold 61,440 numbers, and the hierarchy's 61,200.
format: 1
extends: passive_hierarchy.yaml
inputs:
  frame: float32[1024]
nodes:
  beliefs: {direct: 1024, leaf_gain: 0, root_kernels: 60}
