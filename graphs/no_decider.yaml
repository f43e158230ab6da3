# sapience_plus without its Serial Decision Maker, and so without habits: reflexes move it for ever.
format: 1
extends: sapience_plus
nodes:
  decider: null
  habits: null
  venture: null
  vigilance: null
  motor: null
  handover: null
outputs:
  action: reflex.action
