"""Accuracy and speed of the camera trackers: `python -m benchmarks.perception [ROW...]`."""

import json
from pathlib import Path
from typing import Annotated

import cv2
import typer

from benchmarks import perception_real, perception_search, perception_trials
from benchmarks.common import reference_data
from eigendex_ros.config import ASSETS
from eigendex_ros.errors import unknown
from eigendex_ros.trials.task import load_task


def main(
    rows: Annotated[list[str] | None, typer.Argument(help="See docs/perception.md.")] = None,
    seed: int = 2000,
    trials: int = 4,
    leap_policy: Annotated[Path | None, typer.Option(help="From `eigendex export`.")] = None,
    tool_policy: Path = ASSETS / "models" / "tool.onnx",
    allegro_policy: Path = ASSETS / "models" / "cube-allegro.onnx",
) -> None:
    """The real images and scans are read from $EIGENDEX_REFERENCE_DATA."""
    cv2.setNumThreads(1)
    seeds = range(seed, seed + trials)
    tools = [load_task(name) for name in perception_search.SCANS]
    policies = {"cube-leap": leap_policy, "cube-allegro": allegro_policy}
    cubes = [(load_task(name), path) for name, path in policies.items() if path and path.exists()]
    both = cubes + [(task, tool_policy) for task in tools if tool_policy.exists()]

    def scan(task):
        return perception_search.load_scan(reference_data(), task)

    def first_poses(boxes):
        for task in tools:
            for body, surface in ((task.tool, None), scan(task)):
                yield body.name, perception_search.first_pose(task, body, surface, seeds, boxes)

    table = {
        "desk": lambda: perception_real.desk(reference_data()).items(),
        "tags": lambda: perception_real.tags(reference_data()).items(),
        "tag-poses": lambda: [("visp_36h11.png", perception_real.tag_poses(reference_data()))],
        "cube": lambda: ((t.name, perception_trials.in_hand(t, p, seeds, 20)) for t, p in cubes),
        "tools": lambda: (
            (t.name, perception_trials.in_hand(t, tool_policy, seeds, 15, *scan(t))) for t in tools
        ),
        "first-pose": lambda: first_poses(0),
        "clutter": lambda: first_poses(6),
        "loss": lambda: ((t.name, perception_search.loss(t, p, seeds)) for t, p in both),
    }
    for row in rows or table:
        if row not in table:
            raise typer.BadParameter(str(unknown("row", row, table)))
        for case, figures in table[row]():
            rounded = json.loads(
                json.dumps(figures, default=int), parse_float=lambda x: round(float(x), 3)
            )
            print(json.dumps({"row": row, "case": case} | rounded), flush=True)


if __name__ == "__main__":
    typer.run(main)
