name: study
policies: {old: old.onnx, new: new.onnx}
tasks: [cube-leap]
trials: 2
rules: {time_limit_s: 0.2, tolerance_rad: 2.6}
