# Sapience with our own learning recipe: the graph to start from. It fits any body.
format: 1
extends: sapience_2020

nodes:
  gaze: {type: Gaze}
  retina: {blur: 2}
  # The root sees the readings themselves, with a node beside it for each variable and for some pairs.
  beliefs:
    {direct: 128, root_kernels: 192, root_kept: 16, root_overlap: 8, leaf_kernels: 12, leaf_kept: 4, leaf_gain: 0.2,
     pairs: 16, pair_kept: 4, pair_gain: 0.7, patch_kernels: 64, patch_kept: 4, patch_gain: 3, gist_gain: 0.1,
     tapered: true, rarity_power: 1.1, faint: 0, activations: 5, heard_leaves: 16}
  slopes: {type: Sparsify, gain: 0.38}
  curiosity: {gain: 0.0015}
  venture: {type: Venture}
  sequence: {nodes: [root], taps: 1}
  decider:
    {type: ActorCritic, critic_rate: 0.1, actor_rate: 0.04, table_rate: 1, anchor: 0.11, trace: 0.9, discount: 0.9925,
     rate_halflife: 13000, least_pace: 0.05, temperature: 2.1, cooling: 50000, doubt_rate: 0.03, least_doubt: 0.05,
     exploration: 0.01, bounded: true}
  vigilance: {type: Vigilance}
  archive: {order: weighted, priority_power: 0.5, correction: 0.7, sample_count: 1536, replays: 3, eager_replays: 9}
  motor: {type: MotorOutput}
  reflex: {levels: 3}
  handover: {type: Handover, fade: 700}
  memory: {nodes: [gist], gates: [keep, store], eager: true}
  bridge: {type: Bridge}
  onset: {type: Onset}
  conjunction: {type: Conjunction, nodes: [gist], table_gain: 4}

edges:
  # Where an image's brightest and darkest spots lie is sensed like any other reading.
  - observation -> gaze.observation
  - observation -> retina.observation
  - gaze.spots -> retina.observation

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
  - venture.choice -> motor.choices
  - beliefs.likelihood -> venture.belief
  - motor.recognised -> venture.done
  - motor.action -> handover.voluntary

  # The decider learns from what the body did, whoever chose it.
  - executed -> motor.executed
  - {from: habits.choice, to: decider.overruled, delay: 1}
  - motor.recognised -> decider.overruled

  # Reflexes explore until there is something to learn from, and sleep favours rare readings.
  - reward -> handover.reward
  - terminated -> handover.terminated
  - beliefs.attended -> reflex.reading
  - reflex.able -> handover.able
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
  - slopes.belief -> decider.belief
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
  - slopes.batch_beliefs -> archive.batch_contexts
  - conjunction.batch_products -> archive.batch_contexts

  # The decider tells the belief network which readings matter, and sees those in a straight line too.
  - decider.stakes -> beliefs.stakes
  - bridge.foreseen -> beliefs.foreseen
  - beliefs.attended -> slopes.reading
  - beliefs.batch_attended -> slopes.batch

  # When the task changes, learning starts again.
  - decider.dopamine -> vigilance.dopamine
  - decider.value -> vigilance.value
  - reward -> vigilance.reward
  - vigilance.renewed -> decider.renewed
  - vigilance.renewed -> venture.renewed
  - vigilance.renewed -> archive.renewed
  - vigilance.renewed -> handover.renewed

order: [gaze, retina, scaler, bridge, onset, beliefs.sense, beliefs.weigh, beliefs.expect, beliefs.believe, curiosity,
        sequence.read, sequence.learn, sequence.shift, sequence.predict,
        beliefs.heed, slopes, memory.offer, conjunction, motor.recognise, decider, decider.criticise,
        decider.explain, beliefs.attend, vigilance, decider.renew, habits, habits.learn,
        memory.gate, memory.store, memory.recall, venture, motor, reflex, handover,
        archive, archive.replay, curiosity.replay, decider.learn, archive.reprioritise]

phases:
  recode:
    order: [archive.recall, scaler.recode, bridge.recode, onset.recode, beliefs.recode, slopes.recode, sequence.recode,
            memory.recode, conjunction.recode, archive.restore]
