format: 1
params: {loudness: 2}
inputs: {observation: 'float32[n]'}
nodes:
  source:
    graph:
      nodes:
        hiss: {type: Hiss}
      order: [hiss, hiss.draw]
      outputs: {plain: hiss.plain, compiled: hiss.compiled}
    hiss.gain: $loudness
  tally: {type: Tally}
edges:
  - {from: source.plain, to: tally.x, delay: 3, initial: 0.5}
  - source.compiled -> tally.x
  - observation -> tally.x
outputs: {action: source.plain, total: tally.total, largest: tally.largest}
