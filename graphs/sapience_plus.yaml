# Sapience with our own learning recipe: the graph to start from. It fits any body.
format: 1

params:
  passes: 1000000   # of each stage of sleep in one tick; lower it to spread sleep over many ticks

inputs:
  observation: float32[n]
  reward: float32[]
  terminated: bool[]
  truncated: bool[]

nodes:
  scaler: {type: Scaler}
  beliefs: {type: BeliefNetwork}
  decider: {type: ActorCritic}
  reflex: {type: RandomReflex}
  handover: {type: Handover}
  motor: {type: MotorOutput}
  archive: {type: DataArchive}

edges:
  # Perceive, decide, act.
  - observation -> scaler.reading
  - scaler.scaled -> beliefs.reading
  - beliefs.belief -> decider.belief
  - decider.choice -> handover.voluntary
  - handover.choice -> motor.choice

  # Reflexes explore until there is something to learn from.
  - scaler.scaled -> reflex.reading
  - beliefs.ready -> reflex.ready
  - reflex.choice -> handover.reflex
  - reflex.new_bout -> handover.new_bout
  - reward -> handover.reward
  - terminated -> handover.terminated

  # Remember what happened, whoever chose it.
  - observation -> archive.observation
  - reward -> archive.reward
  - terminated -> archive.terminated
  - truncated -> archive.truncated
  - handover.choice -> archive.choice
  - beliefs.belief -> archive.belief
  - beliefs.rarity -> archive.rarity

  # Learn from replay on every tick.
  - archive.replay_beliefs -> decider.replay_beliefs
  - archive.replay_choices -> decider.replay_choices
  - archive.replay_rewards -> decider.replay_rewards
  - archive.replay_terminal -> decider.replay_terminal
  - archive.replay_follows -> decider.replay_follows

  # In sleep, tile the senses afresh,
  - archive.samples -> scaler.samples
  - scaler.scaled_samples -> beliefs.samples

  # encode the archive with the new tiles,
  - archive.batch -> scaler.batch
  - scaler.scaled_batch -> beliefs.batch
  - archive.batch_count -> beliefs.batch_count
  - beliefs.batch_beliefs -> archive.batch_beliefs
  - beliefs.batch_rarities -> archive.batch_rarities

  # and carry over what the decider knows.
  - archive.old_beliefs -> decider.old_beliefs
  - archive.new_beliefs -> decider.new_beliefs
  - archive.rehearsed -> decider.rehearsed

order: [scaler, beliefs, decider, reflex, handover, motor, archive, archive.replay, decider.learn]

# Sleep works on shadow copies, so the agent can go on acting until `wake_up` commits them all.
phases:
  doze:
    while: archive.tired
    learns: true
    order: [archive.sample, scaler.refresh, beliefs.gather]
  tile:
    after: doze
    while: beliefs.tiling
    passes: $passes
    order: [beliefs.tile]
  recode:
    after: tile
    while: archive.stale
    passes: $passes
    order: [archive.recall, scaler.rescale, beliefs.recode, archive.restore]
  refit:
    after: recode
    while: archive.rehearsing
    passes: $passes
    order: [archive.rehearse, decider.refit]
  wake_up:
    after: refit
    while: archive.asleep
    order: [scaler.commit, beliefs.commit, decider.commit, archive.wake]

outputs:
  action: motor.action
