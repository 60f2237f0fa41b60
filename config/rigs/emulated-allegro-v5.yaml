# An Allegro V5 behind the real driver and python-can, with MuJoCo in place of the hand.
robot: allegro
emulated: true
devices:
  # The emulated joints already have the training servo's damping.
  hand: {driver: allegro, version: 5, kp: 2, kd: 0}
base: {rpy_deg: [0, 5.4, 0]}
limits: {state_age_s: 0.3}  # The emulator shares this machine, and may be kept waiting.
