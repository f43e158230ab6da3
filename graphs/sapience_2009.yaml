# Tyler Streeter's Sapience as his thesis proposal describes it: five components that all learn from
# the live stream, in the order of its section 3.3. It fits any body.
format: 1

inputs:
  observation: float32[n]
  executed: float32[m]
  reward: float32[]
  terminated: bool[]
  truncated: bool[]

nodes:
  retina: {type: Retina}
  scaler: {type: Scaler}
  beliefs: {type: BeliefNetwork}       # Sensorimotor Belief Network
  curiosity: {type: Novelty}
  sequence: {type: SequentialMemory}   # Sequential Memory
  decider: {type: Pvlv, serial: true, actor_rate: 0.02, trace: 0.7, span: 4}   # Serial Decision Maker
  habits: {type: Habits}               # Parallel Decision Memory
  memory: {type: WorkingMemory}        # Working Memory
  reflex: {type: RandomReflex}
  handover: {type: Handover, blends: true, waits: false}

edges:
  # 1. The belief network senses the world and the motors, and hears from the others a tick late.
  - observation -> retina.observation
  - retina.readings -> scaler.reading
  - scaler.scaled -> beliefs.reading
  - executed -> beliefs.pose
  - {from: sequence.prediction, to: beliefs.prediction, delay: 1}
  - {from: decider.choice, to: beliefs.choices, delay: 1}
  - {from: habits.choice, to: beliefs.choices, delay: 1}
  - {from: memory.recalled, to: beliefs.recalled, delay: 1}
  - beliefs.likelihood -> curiosity.likelihood
  - beliefs.prior -> curiosity.prior
  - beliefs.forecast -> curiosity.forecast
  - scaler.scaled -> curiosity.reading
  - reward -> curiosity.external

  # 2. Sequential Memory learns from likelihoods, since a posterior would confirm its own prior.
  - beliefs.likelihood -> sequence.belief

  # 3. The decider chooses among the motor kernels and the memory gates.
  - beliefs.belief -> decider.belief
  - {from: memory.contents, to: decider.belief, delay: 1}
  - sequence.history -> decider.history
  - beliefs.offered -> decider.offered
  - memory.offered -> decider.offered
  - {from: habits.choice, to: decider.overruled, delay: 1}
  - curiosity.reward -> decider.curiosity
  - reward -> decider.reward
  - terminated -> decider.terminated
  - truncated -> decider.truncated

  # 4. Habits learn from the decider, and overrule it once they are sure.
  - beliefs.belief -> habits.belief
  - {from: memory.contents, to: habits.belief, delay: 1}
  - decider.choice -> habits.teacher
  - decider.routine -> habits.routine
  - decider.dopamine -> habits.dopamine

  # 5. Both work the gates of Working Memory.
  - beliefs.belief -> memory.belief
  - decider.choice -> memory.choices
  - habits.choice -> memory.choices

  # Reflexes move the body at first. Motor kernels learn only while they do.
  - scaler.scaled -> reflex.reading
  - scaler.ready -> reflex.ready
  - reflex.action -> handover.reflex
  - reflex.new_bout -> handover.new_bout
  - beliefs.command -> handover.voluntary
  - {from: handover.fading, to: reflex.wanted, delay: 1}
  - handover.reflexive -> beliefs.plastic

order:
  - retina
  - scaler
  - scaler.refresh
  - scaler.commit
  - beliefs.sense       # 1a
  - beliefs.weigh       # 1b
  - beliefs.expect      # 1c
  - beliefs.believe     # 1d
  - beliefs.drive       #     The motors act on the last tick's decisions.
  - reflex
  - handover
  - beliefs.learn       # 1e
  - curiosity           # 1f
  - sequence.read       # 2a
  - sequence.learn      # 2b
  - sequence.shift      # 2c
  - sequence.predict    # 2d
  - decider             # 3a
  - decider.criticise   # 3b
  - decider.reinforce   # 3c
  - habits              # 4a
  - habits.learn        # 4b
  - memory.gate         # 5a
  - memory.store        # 5b
  - memory.recall       # 5c

outputs:
  action: handover.action
