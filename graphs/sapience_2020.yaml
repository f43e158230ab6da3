# The three changes that Streeter proposes in his preface of 2020.
format: 1
extends: sapience_2009
params: {passes: 1000000}   # of each stage of sleep in one tick; lower it to spread sleep out
nodes:
  sequence: {nodes: all}                          # a thalamus,
  archive: {type: DataArchive, order: weighted}   # a Data Archive, and a TD critic
  decider: {type: ActorCritic, serial: true, cuts_traces: false, discount: 0.97, actor_rate: 0.01, anchor: 0.6}
edges:
  - retina.readings -> archive.observation
  - executed -> archive.pose
  - reward -> archive.reward
  - terminated -> archive.terminated
  - truncated -> archive.truncated
  - decider.done -> archive.choice
  - decider.context -> archive.context
  - decider.replay_errors -> archive.replay_errors
  - archive.* -> decider.*
  - archive.* -> curiosity.*
  - archive.* -> habits.*
  - archive.* -> scaler.*
  - archive.* -> beliefs.*
  - archive.* -> sequence.*
  - archive.* -> memory.*
  - curiosity.replay_curiosity -> decider.replay_curiosity
  - scaler.scaled_samples -> beliefs.samples
  - scaler.scaled_batch -> beliefs.batch
  - beliefs.batch_beliefs -> sequence.batch_beliefs
  - beliefs.batch_beliefs -> memory.batch_beliefs
  - beliefs.batch_beliefs -> archive.batch_contexts
  - memory.batch_contents -> archive.batch_contexts
  - sequence.batch_histories -> archive.batch_contexts
order: [retina, scaler, beliefs.sense, beliefs.weigh, beliefs.expect, beliefs.believe, beliefs.drive, reflex,
        handover, curiosity, sequence.read, sequence.shift, sequence.predict, decider, decider.criticise, habits,
        habits.learn, memory.gate, memory.store, memory.recall,
        archive, archive.replay, curiosity.replay, decider.learn, archive.reprioritise]
phases:   # Sleep works on shadow copies, so the agent can go on acting until `wake_up` commits them all.
  doze: {while: archive.tired, learns: true, order: [archive.sample, scaler.refresh, beliefs.gather]}
  tile: {after: doze, while: beliefs.tiling, passes: $passes, order: [beliefs.tile]}
  recode: {after: tile, while: archive.stale, passes: $passes,
           order: [archive.recall, scaler.recode, beliefs.recode, sequence.recode, memory.recode, archive.restore]}
  refit: {after: recode, while: archive.rehearsing, passes: $passes,
          order: [archive.rehearse, decider.refit, habits.refit, curiosity.refit]}
  wake_up: {after: refit, while: archive.asleep, order: [scaler.commit, beliefs.commit, sequence.commit,
            memory.commit, decider.commit, habits.commit, curiosity.commit, archive.wake]}
