# A sound, with an echo that dies away.
format: 1
inputs:
  sound: float32[n]
nodes:
  room: {type: Fade}
edges:
  - sound -> room.direct
  - {from: room.mixed, to: room.reflected, delay: 2}
outputs:
  heard: room.mixed
