# The serial decider sets one motor of 42 on each tick. This one sets them all, and has a TD critic.
format: 1
extends: active_serial.yaml
nodes:
  decider: {type: ActorCritic, discount: 0.8, trace: 0.7, span: 4, actor_rate: 0.3}
