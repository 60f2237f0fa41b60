# For `eigendex optimize`: one lift, at the paper's budget of 1024 samples and 16 iterations.
method: optimize
hands: [{hand: sharpa, prior: {folder: sharpa}}]
tasks:
  lift:
    size_m: [0.06, 0.09, 0.06]
    reach_s: 0.6
    keyframes: [{time_s: 1.2}, {time_s: 2.6, shift_m: [0, 0, 0.3]}, {time_s: 4, shift_m: [0, 0, 0.3]}]
