"""Checks a contract against steps recorded in the user's trainer."""

from pathlib import Path

import numpy as np

from eigendex_ros.arrays import read_arrays
from eigendex_ros.errors import Fault, InputError
from eigendex_ros.policy.contract import Contract
from eigendex_ros.policy.network import Network
from eigendex_ros.policy.pipeline import Pipeline

MAX_ROLLOUT_BYTES = 256 << 20
TOLERANCE = 1e-4  # A trainer computes in float32, often far from its world's origin.


def verify_rollout(path: Path, contract: Contract, network: Network) -> int:
    """Returns the number of steps. Raises Fault, naming the first term that differs."""
    pipeline = Pipeline(contract)
    steps, rule = _read(path, pipeline), pipeline.action_rule
    pipeline.reset(steps["q_rad"][:1])
    network.reset()
    for index in range(len(steps["q_rad"])):
        step = {key: array[index : index + 1] for key, array in steps.items()}

        def compare(what: str, ours: np.ndarray, theirs: np.ndarray, index: int = index) -> None:
            error = np.abs(ours - theirs)[0]
            if not error.max() <= TOLERANCE:
                at = int(error.argmax())
                which = contract.joint_names[at] if what == "the target" else f"value {at}"
                raise Fault(
                    f"{path}: step {index}: {what} differs at {which}: contract {contract.name} "
                    f"gives {ours[0, at]:.5g}, the rollout has {theirs[0, at]:.5g}"
                )

        pipeline.grasp_box_m[:] = step.get("grasp_box_m", 0)
        if "previous_target_rad" in step:
            pipeline.previous_target_rad[:] = step["previous_target_rad"]
        state = (step[key] for key in ("q_rad", "qd_rad_s", "object_pose", "goal_pose"))
        ours = pipeline.network_input(pipeline.observe(*state))
        theirs = pipeline.network_input(step["observation"])
        for name, where in pipeline.observer.slices:
            compare(f"term {name}", ours[:, where], theirs[:, where])
        if "mean" in step:
            compare("the network's mean", network.step(theirs.astype(np.float32)), step["mean"])
        _, target_rad = pipeline.act(step["action"], step["q_rad"])
        # A trainer does not apply the margin that deployment keeps.
        inside_rad = np.clip(step["q_target_rad"], rule.lower_target_rad, rule.upper_target_rad)
        compare("the target", target_rad, inside_rad)
        pipeline.previous_target_rad[:] = step["q_target_rad"]
    return len(steps["q_rad"])


def _read(path: Path, pipeline: Pipeline) -> dict[str, np.ndarray]:
    joints, actions = len(pipeline.contract.joints), pipeline.action_rule.size
    required = {
        **dict.fromkeys(("q_rad", "qd_rad_s", "q_target_rad"), joints),
        **dict.fromkeys(("object_pose", "goal_pose"), 7),
        "observation": pipeline.observer.size,
        "action": actions,
        **({"grasp_box_m": 3} if pipeline.contract.task == "tool" else {}),
    }
    widths = required | {"previous_target_rad": joints, "mean": actions}
    arrays = read_arrays(path, required, widths.keys() - required, MAX_ROLLOUT_BYTES)
    if others := [key for key, array in arrays.items() if array.dtype.kind not in "fiu"]:
        raise InputError(f"{path}: {others[0]} is {arrays[others[0]].dtype}, expected numbers")
    steps = {key: array.astype(float) for key, array in arrays.items()}
    count = len(np.atleast_1d(steps["q_rad"]))
    if "grasp_box_m" in steps and steps["grasp_box_m"].shape == (3,):
        steps["grasp_box_m"] = np.tile(steps["grasp_box_m"], (count, 1))
    for key, array in steps.items():
        if array.shape != (count, widths[key]) or not count:
            raise InputError(
                f"{path}: {key} has shape {array.shape}, expected (steps, {widths[key]})"
            )
    return steps
