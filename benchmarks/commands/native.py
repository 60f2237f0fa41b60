"""The `eigendex` command, with a tally of the CPU time inside MuJoCo, ONNX Runtime and torch."""

import sys
import time
from collections.abc import Callable
from pathlib import Path

TALLY = "native_s"  # A line for each trial or training run, from whichever process ran it.
_spent_s = 0.0


def _time_calls(owner: object, *names: str) -> None:
    def timed(function: Callable) -> Callable:
        def call(*arguments: object, **options: object) -> object:
            global _spent_s
            began_s = time.perf_counter()  # Reading the CPU time here would add 2% to a trial.
            result = function(*arguments, **options)
            _spent_s += time.perf_counter() - began_s
            return result

        return call

    for name in names:
        setattr(owner, name, timed(getattr(owner, name)))


def _tally(owner: object, name: str) -> None:
    """The timed calls never overlap on one core, and get their share of its time."""
    function = getattr(owner, name)

    def call(*arguments: object) -> object:
        global _spent_s
        _spent_s, began_s, began_cpu_s = 0.0, time.perf_counter(), time.process_time()
        result = function(*arguments)
        on_cpu = (time.process_time() - began_cpu_s) / (time.perf_counter() - began_s)
        with Path(TALLY).open("a") as tally:
            print(_spent_s * on_cpu, file=tally)
        return result

    setattr(owner, name, call)


def _watch() -> None:
    from eigendex_ros.cli.job_options import quiet_idle_threads

    quiet_idle_threads()
    import mujoco
    from onnxruntime import InferenceSession

    _time_calls(mujoco, "mj_step", "mj_kinematics", "mj_collision")
    _time_calls(mujoco.MjSpec, "compile")
    _time_calls(InferenceSession, "run_with_iobinding")
    if "train" not in sys.argv:
        from eigendex_ros.trials.evaluation.evaluate import _TrialJob

        _tally(_TrialJob, "__call__")
        return

    from mujoco.rollout import Rollout
    from rsl_rl.algorithms import PPO

    from eigendex_ros.learning.ppo import train
    from eigendex_ros.learning.tool import distill, learner

    _time_calls(Rollout, "rollout")
    _time_calls(PPO, "act", "process_env_step", "compute_returns", "update")
    _time_calls(learner.Learner, "act", "fit")
    _tally(train, "train")
    _tally(distill, "train")


if __name__ in ("__main__", "__mp_main__"):  # The second is a worker that was not forked.
    _watch()
if __name__ == "__main__":
    from eigendex_ros.cli.main import main

    main()
