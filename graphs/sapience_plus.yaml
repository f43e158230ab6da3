# Sapience with our own learning recipe: the graph to start from. It fits any body.
format: 1
extends: sapience_2020

params:
  levels: 3   # of each continuous action

nodes:
  # The root sees the readings themselves, with a node beside it for each variable and each pair.
  beliefs:
    {direct: 128, root_kernels: 512, root_kept: 16, root_overlap: 8, leaf_kernels: 12, leaf_kept: 4,
     leaf_gain: 0.2, pair_gain: 0.6, gist_gain: 0.1}
  curiosity: {gain: 0.001}
  sequence: {nodes: [root], taps: 1}
  decider: {type: ActorCritic}
  archive: {order: uniform, sample_count: 4096}
  motor: {type: MotorOutput, levels: $levels}
  reflex: {levels: $levels}
  handover: {type: Handover}
  memory: {nodes: [gist], gates: [keep, store]}
  bridge: {type: Bridge}
  onset: {type: Onset}
  conjunction: {type: Conjunction, nodes: [gist]}

edges:
  # Motor kernels are fixed, and answer this very tick's observation.
  - null -> beliefs.pose
  - null -> beliefs.choices
  - null -> beliefs.plastic
  - null -> beliefs.sample_poses
  - null -> beliefs.batch_poses
  - motor.offered -> decider.offered
  - memory.offered -> decider.offered
  - decider.choice -> motor.choices
  - habits.choice -> motor.choices
  - motor.action -> handover.voluntary

  # The decider learns from what the body did, whoever chose it.
  - executed -> motor.executed
  - {from: habits.choice, to: decider.overruled, delay: 1}
  - motor.recognised -> decider.overruled

  # Reflexes explore until there is something to learn from, and sleep favours rare readings.
  - reward -> handover.reward
  - terminated -> handover.terminated
  - beliefs.rarity -> archive.rarity
  - beliefs.batch_rarities -> archive.batch_rarities

  # A short gap in a predictable reading is bridged. The belief network infers the rest.
  - scaler.scaled -> bridge.reading
  - executed -> bridge.executed
  - bridge.bridged -> beliefs.reading
  - archive.* -> bridge.*
  - scaler.scaled_batch -> bridge.batch
  - bridge.bridged_batch -> beliefs.batch

  # Memory is offered what has just appeared, and counts once something has gone out of sight.
  - scaler.scaled -> onset.reading
  - onset.changed -> memory.changed
  - onset.interrupted -> conjunction.wanted
  - beliefs.likelihood -> memory.belief
  - beliefs.likelihood -> conjunction.belief
  - {from: memory.contents, to: conjunction.contents, delay: 1}

  # Decisions rest on what is sensed and remembered, all of which a sleep can work out again.
  - beliefs.likelihood -> decider.belief
  - conjunction.products -> decider.belief
  - null -> decider.history
  - decider.context -> habits.belief
  - archive.* -> onset.*
  - scaler.scaled_batch -> onset.batch
  - archive.* -> conjunction.*
  - onset.batch_interrupted -> conjunction.batch_wanted
  - beliefs.batch_beliefs -> conjunction.batch_beliefs
  - memory.batch_contents -> conjunction.batch_contents
  - beliefs.batch_beliefs -> archive.batch_contexts
  - conjunction.batch_products -> archive.batch_contexts

order: [retina, scaler, bridge, onset, beliefs.sense, beliefs.weigh, beliefs.expect, beliefs.believe, curiosity,
        sequence.read, sequence.learn, sequence.shift, sequence.predict,
        memory.offer, conjunction, motor.recognise, decider, decider.criticise, habits, habits.learn,
        memory.gate, memory.store, memory.recall, motor, reflex, handover,
        archive, archive.replay, curiosity.replay, decider.learn, archive.reprioritise]

phases:
  recode:
    order: [archive.recall, scaler.recode, bridge.recode, onset.recode, beliefs.recode, sequence.recode, memory.recode,
            conjunction.recode, archive.restore]
