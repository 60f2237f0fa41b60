"""A tool policy on all 24 DexToolBench trajectories, with box models of the 12 tools.

EIGENDEX_REFERENCE_DATA=DIR python -m benchmarks.dextoolbench trials:=5 seed:=1000
"""

import json
import math
import os
import sys
import tempfile
from pathlib import Path

import numpy as np

from eigendex_ros.cli.output import print_table
from eigendex_ros.shapes import Box
from eigendex_ros.trials.evaluation.evaluate import evaluate
from eigendex_ros.trials.planning.arguments import split_words
from eigendex_ros.trials.planning.planner import make_plan
from eigendex_ros.trials.task import Tool, load_task

SHIPPED = {
    "claw_hammer": "hammering",
    "handle_eraser": "wiping",
    "spoon_spatula": "scooping",
    "red_brush": "brushing",
}
HEAD_LIKE = {"hammer": "hammering", "spatula": "scooping", "brush": "brushing"}
SHAFT_M = 0.008


def box_model(name: str, entry: dict) -> Tool:
    """From a grasp box and mesh bounds. A head is as dense, and as long a share, as our tool's."""
    low_m, high_m = np.array(entry["mesh_bounds_m"])
    length_m, *section_m = entry["grasp_box_m"]

    def along(start_m: float, end_m: float, section_m: list[float]) -> Box:
        return Box(center_m=((start_m + end_m) / 2, 0, 0), size_m=(end_m - start_m, *section_m))

    boxes = [along(low_m[0], high_m[0], section_m)]
    if entry["category"] == "screwdriver":
        neck_m = length_m / 2
        boxes = [along(low_m[0], neck_m, section_m), along(neck_m, high_m[0], [SHAFT_M] * 2)]
    elif entry["category"] in HEAD_LIKE:
        ours = load_task(HEAD_LIKE[entry["category"]]).body
        head = ours.boxes[-1]
        neck_m = high_m[0] - (high_m - low_m)[0] * head.size_m[0] / np.ptp(ours.corners_m()[:, 0])
        start_m = np.array([neck_m, *low_m[1:]])
        mass_kg = head.mass_kg * math.prod(high_m - start_m) / math.prod(head.size_m)
        center_m, size_m = tuple((start_m + high_m) / 2), tuple(high_m - start_m)
        boxes = [along(low_m[0], neck_m, section_m)]
        boxes += [Box(center_m=center_m, size_m=size_m, mass_kg=mass_kg)]
    return Tool(name=name, grasp_box_m=entry["grasp_box_m"], boxes=tuple(boxes))


def main(words: list[str]) -> None:
    data = Path(os.environ["EIGENDEX_REFERENCE_DATA"]).absolute() / "simtoolreal"
    rows, totals = [], np.zeros(3)
    with tempfile.TemporaryDirectory() as folder:
        for name, entry in json.loads((data / "objects.json").read_text()).items():
            for trajectory in sorted(data.glob(f"trajectories/*/{name}/*.json")):
                if not (task := SHIPPED.get(name)):
                    tool = box_model(name, entry).model_dump(mode="json", exclude_defaults=True)
                    task = f"{folder}/{name}.json"
                    document = {"name": name, "tool": tool, "trajectory": str(trajectory)}
                    Path(task).write_text(json.dumps(document))
                arguments = {"task": task, "trajectory": str(trajectory), "log_dir": folder}
                plan = make_plan("tool_task", arguments | {"pose": "truth"} | split_words(words))
                scores = list(evaluate(plan, workers=1))
                reached, waypoints = np.mean([s.reached for s in scores]), scores[0].waypoints
                faults = sum(score.outcome == "fault" for score in scores)
                progress = f"{reached / waypoints:.0%}"
                rows.append((name, trajectory.stem, f"{reached:.1f}/{waypoints}", progress, faults))
                totals += (reached, waypoints, reached / waypoints)
    print_table(("Tool", "Trajectory", "Waypoints", "Progress", "Faults"), rows)
    print(f"\n{totals[0]:.0f} of {totals[1]:.0f} waypoints, mean {totals[2] / len(rows):.1%}")


if __name__ == "__main__":
    main(sys.argv[1:])
