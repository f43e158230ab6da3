# sapience_plus without its Data Archive: everything learns from the live stream, and often collapses.
format: 1
extends: sapience_plus
nodes:
  archive: null
  vigilance: null
edges:
  - null -> beliefs.samples
  - null -> beliefs.foreseen
phases:
  tile: null
order: [gaze, retina, scaler, scaler.refresh, scaler.commit, bridge, onset,
        beliefs.sense, beliefs.weigh, beliefs.expect, beliefs.believe, beliefs.learn, curiosity,
        sequence.read, sequence.learn, sequence.shift, sequence.predict, beliefs.heed, slopes, memory.offer,
        conjunction, motor.recognise, decider, decider.criticise, decider.reinforce, habits, habits.learn,
        memory.gate, memory.store, memory.recall, venture, motor, reflex, handover]
