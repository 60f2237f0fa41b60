"""The `eigendex` command, with a tally of the CPU time inside MuJoCo and ONNX Runtime."""

import time
from collections.abc import Callable
from pathlib import Path

TALLY = "native_s"  # A line for each trial, from whichever process ran it.


def _watch() -> None:
    from eigendex_ros.cli.job_options import one_thread_a_job

    one_thread_a_job()
    import mujoco
    from onnxruntime import InferenceSession

    from eigendex_ros.trials.evaluation.direct_trial import DirectTrial

    spent_s = 0.0

    def timed(function: Callable) -> Callable:
        def call(*arguments: object) -> object:
            nonlocal spent_s
            began_s = time.thread_time()
            result = function(*arguments)
            spent_s += time.thread_time() - began_s
            return result

        return call

    def run(*arguments: object, run: Callable = DirectTrial.run) -> object:
        nonlocal spent_s
        score = run(*arguments)
        with Path(TALLY).open("a") as tally:
            print(spent_s, file=tally)
        spent_s = 0.0
        return score

    DirectTrial.run = run
    for name in ("mj_step", "mj_kinematics", "mj_collision"):
        setattr(mujoco, name, timed(getattr(mujoco, name)))
    for name in ("run", "run_with_iobinding"):
        setattr(InferenceSession, name, timed(getattr(InferenceSession, name)))


if __name__ in ("__main__", "__mp_main__"):  # The second is a worker that was not forked.
    _watch()
if __name__ == "__main__":
    from eigendex_ros.cli.main import main

    main()
