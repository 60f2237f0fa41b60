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

    from eigendex_ros.trials.evaluation.evaluate import _TrialJob

    spent_s = 0.0

    def timed(function: Callable) -> Callable:
        def call(*arguments: object) -> object:
            nonlocal spent_s
            began_s = time.perf_counter()  # Reading the CPU time here would add 2% to the run.
            result = function(*arguments)
            spent_s += time.perf_counter() - began_s
            return result

        return call

    def run_trial(*arguments: object, run: Callable = _TrialJob.__call__) -> object:
        nonlocal spent_s
        spent_s, began_s, began_cpu_s = 0.0, time.perf_counter(), time.thread_time()
        score = run(*arguments)
        on_cpu = (time.thread_time() - began_cpu_s) / (time.perf_counter() - began_s)
        with Path(TALLY).open("a") as tally:
            print(spent_s * on_cpu, file=tally)
        return score

    _TrialJob.__call__ = run_trial
    for owner, name in ((mujoco.MjSpec, "compile"), (InferenceSession, "run_with_iobinding")):
        setattr(owner, name, timed(getattr(owner, name)))
    for name in ("mj_step", "mj_kinematics", "mj_collision"):
        setattr(mujoco, name, timed(getattr(mujoco, name)))


if __name__ in ("__main__", "__mp_main__"):  # The second is a worker that was not forked.
    _watch()
if __name__ == "__main__":
    from eigendex_ros.cli.main import main

    main()
