# For `eigendex optimize`: four kinds of noise at equal variance, on paired seeds.
# Tasks and horizon are half as long as the paper's, and the search is much smaller.
method: optimize
hands:
  - {hand: sharpa, prior: {folder: sharpa}}
  - {hand: allegro, prior: {folder: allegro}}
  - {hand: leap, prior: {folder: leap}}
noises: [joint_space, eigen_only, eigendexplore, random_basis]
seeds: [101, 102, 103, 104, 105]
search: {samples: 96, iterations: 6, horizon_s: 1.5, execute_s: 1.0}
tasks:
  lift:
    size_m: [0.06, 0.09, 0.06]
    reach_s: 0.3
    keyframes: [{time_s: 0.6}, {time_s: 1.3, shift_m: [0, 0, 0.3]}, {time_s: 2, shift_m: [0, 0, 0.3]}]
  carry:
    size_m: [0.045, 0.14, 0.05]
    reach_s: 0.3
    keyframes:
      - {time_s: 0.6}
      - {time_s: 1.2, shift_m: [0, 0, 0.25]}
      - {time_s: 2, shift_m: [0.15, 0, 0.25], turn_rad: [0, 0, 0.6]}
  pour:
    size_m: [0.055, 0.07, 0.08]
    reach_s: 0.3
    keyframes:
      - {time_s: 0.6}
      - {time_s: 1.3, shift_m: [0, 0, 0.3]}
      - {time_s: 2, shift_m: [0, 0, 0.3], turn_rad: [0.8, 0, 0]}
