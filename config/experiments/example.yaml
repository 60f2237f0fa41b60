# Everything here is fixed by the study's first trial. Paths resolve against this file.
format_version: 1
policies:  # The first is the baseline.
  baseline: baseline.onnx
  candidate: candidate.onnx
tasks: [hammering, wiping]  # Shipped names or task files; all tool tasks, or all cube tasks.
trials: 10  # Of each policy on each task. `eigendex study size` says how many an effect needs.
seed: 0  # Of the start poses, the goals and the order.
order: interleaved  # by_task finishes one task before the next, for fewer changes of scene.
blind: true
rules: {stuck_s: 60, time_limit_s: 300}  # In place of the tasks' own, as is tolerance_m.
test: t  # t, permutation, or sequential, which stops the study once it has decided.
alpha: 0.05
outcomes:  # count: with what it reached. zero. repeat: it stays on record, and is run again.
  operator_stop: count
  fault: count
  incomplete: repeat  # A crash or Ctrl-C cut it short.
