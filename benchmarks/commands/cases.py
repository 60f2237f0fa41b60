"""The commands. A large input is ten times the usual one, unless a comment says otherwise."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from benchmarks.commands import ROOT
from benchmarks.commands.inputs import Inputs
from eigendex_ros.trials.log.reader import logs_under, read_log


@dataclass(frozen=True)
class Case:
    label: str  # `{}` stands for the size.
    sizes: tuple[int, ...]
    words: Callable[[Inputs, int], Sequence[object]]
    ready: Callable[[Path], bool] | None = None  # Asked of the folder in which it runs.
    serves: bool = False  # It is ended once it is ready.
    native: bool = False
    one_core: bool = False
    program: tuple[str, ...] = ()  # In place of `eigendex`. If it is missing, the case is left out.


def _fixed(label: str, *words: object, **more: object) -> Case:
    return Case(label, (1,), lambda *_: words, **more)


def _stepped(folder: Path) -> bool:
    """The policy's first step is in a log, which the recorder flushes ten times a second."""
    return any(read_log(log).policy for log in logs_under(folder / "trials"))


def _says(text: str) -> Callable[[Path], bool]:
    return lambda folder: text in (folder / "output").read_text()


def _evaluate(graph: str, sizes: tuple[int, ...]) -> Case:
    return Case("{} trials", sizes, lambda _, n: ["evaluate", graph, f"trials:={n}"], native=True)


def _run(graph: str) -> Case:
    """A graph keeps to real time, so trials are cut short to show what lies between them."""
    words = ["run", graph, "time_limit_s:=0.2"]
    return Case("{} trials of 0.2 s", (1, 10), lambda _, n: [*words, f"trials:={n}"], _stepped)


def _launch(name: str) -> Case:
    words = _run(name).words
    program = ("ros2", "launch", str(ROOT / "launch" / f"{name}.launch.py"))
    return replace(_run(name), words=lambda *given: words(*given)[2:], program=program)


def _train(name: str, label: str, sizes: tuple[int, int]) -> dict[str, Case]:
    """The share inside MuJoCo and torch is taken on one core, where no two calls overlap."""
    case = Case(label, sizes, lambda given, n: ["train", given.training(name, n)])
    alone = replace(case, label=f"{label}, one core", sizes=sizes[1:], native=True, one_core=True)
    return {f"train-{name}": case, f"train-{name}-alone": alone}


_LAUNCH_FILES = sorted(path.name.partition(".")[0] for path in ROOT.glob("launch/*.launch.py"))
_LOGS, _LOG = ("{} logs of 15 s", (2, 800)), ("a log of {} s", (5, 600))
_WEIGHTS = ("{} M weights", (8, 78))
CASES = {
    "help": _fixed("", "--help"),
    "doctor": _fixed("the simulator", "doctor"),
    "emulate": _fixed("LEAP", "emulate", "leap", ready=_says("Rehearse"), serves=True),
    "run-tool": _run("tool_task"),
    "run-cube": _run("cube_reorientation"),
    **{f"launch-{name}": _launch(name) for name in _LAUNCH_FILES},
    "evaluate-tool": _evaluate("tool_task", (1, 200)),
    "evaluate-cube": _evaluate("cube_reorientation", (1, 200)),
    "evaluate-large-policy": Case(
        "{} trials of 10 s, 8 M weights",
        (1, 200),
        lambda given, n: [
            *("evaluate", "tool_task", f"trials:={n}", "time_limit_s:=10"),
            f"policy:={given.policy(8)}",
        ],
        native=True,
    ),
    "score": Case(*_LOGS, lambda given, n: ["score", given.logs(n)]),
    "compare-logs": Case(*_LOGS, lambda given, n: ["compare", given.logs(n)]),
    "compare-table": Case("{} rows", (20, 1600), lambda given, n: ["compare", given.table(n)]),
    "report": Case(*_LOGS, lambda given, n: ["report", given.logs(n)]),
    "replay": Case(*_LOG, lambda given, n: ["replay", given.log(n)]),
    "repair": Case(*_LOG, lambda given, n: ["repair", given.log(n), "-o", "whole.mcap"]),
    "view": Case(*_LOG, lambda given, n: ["view", given.log(n)], _says("http"), serves=True),
    "study-new": _fixed("", "study", "new"),
    "study-size": _fixed("", "study", "size", "--effect", 1, "--sd", 8),
    "study-status": _fixed("4 trials", "study", "status", ROOT / "test/stored/v1/study"),
    "export": Case(
        *_WEIGHTS,
        lambda given, n: ["export", given.network(n), "--contract", given.CONTRACT, "-o", "p.onnx"],
    ),
    "inspect": Case(*_WEIGHTS, lambda given, n: ["inspect", given.policy(n)]),
    "hand": Case("a URDF", (1,), lambda given, _: ["hand", given.finger_map(), "-o", "hand"]),
    "track": Case(
        "{} frames",
        (10, 3000),
        lambda given, n: ["track", given.frames(n), "--object", "hammering"],
    ),
    "waypoints": Case(
        "{} poses",
        (45, 3000),
        lambda given, n: [
            *("waypoints", given.tracked(n), "-o", "path.json"),
            *("--extrinsics", given.extrinsics()),
        ],
    ),
    "calibrate-intrinsics": Case(
        "{} images",
        (10, 200),
        lambda given, n: ["calibrate", "intrinsics", "--samples", given.photos(n)],
    ),
    "calibrate-extrinsics": Case(
        "{} samples",
        (10, 200),
        lambda given, n: ["calibrate", "extrinsics", "--samples", given.arm_samples(n)],
    ),
    "prior": Case(
        "{} postures",
        (200, 50_000),
        lambda given, n: ["prior", "fit", given.postures(n), "--hand", "sharpa", "-o", "prior"],
    ),
    # These take as long as they are asked to; the sizes show their start and their rate.
    "optimize": Case(
        "{} runs of grasp-study", (1, 10), lambda given, n: ["optimize", given.grasps(n)]
    ),
    **_train("cube-allegro", "{} samples", (10_000, 500_000)),
    **_train("hammering-ppo", "{} samples", (10_000, 300_000)),
    **_train("tool-distill", "{} rounds", (1, 3)),
}
