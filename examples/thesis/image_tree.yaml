# A tree over a grey image: four patches, their parent and a root (figure 22).
format: 1
extends: lone_node.yaml
inputs:
  sample: float32[16, 16]
nodes:
  retina: {type: Retina}
  beliefs: {patch_kernels: 32, patch_overlap: 1, root_kernels: 32, root_overlap: 1, settling: 5000, ordering: 5000}
edges:
  - sample -> retina.observation
  - retina.readings -> beliefs.reading
order: [retina, beliefs.sense, beliefs.learn]
