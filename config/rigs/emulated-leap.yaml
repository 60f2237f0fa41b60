# A LEAP hand behind the real driver and dynamixel-sdk, with MuJoCo in place of the hand.
robot: leap
emulated: true
devices:
  hand: {driver: leap, current_ma: 550}
base: {}
limits: {state_age_s: 0.3}  # The emulator shares this machine, and may be kept waiting.
