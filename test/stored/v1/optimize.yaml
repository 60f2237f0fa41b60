method: optimize
hands: [{hand: leap, prior: {folder: leap}}]
tasks:
  lift: {size_m: [0.06, 0.09, 0.06], reach_s: 0.1, keyframes: [{time_s: 0.2, shift_m: [0, 0, 0.01]}]}
search: {samples: 4, iterations: 1, horizon_s: 0.2, execute_s: 0.2}
