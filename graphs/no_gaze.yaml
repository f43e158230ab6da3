# sapience_plus without its gaze, so that it knows an image only by its patches.
format: 1
extends: sapience_plus
nodes:
  gaze: null
