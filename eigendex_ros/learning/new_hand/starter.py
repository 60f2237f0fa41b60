"""Writes a new hand's folder: its hand file, and a task, contract, training config and rigs."""

from pathlib import Path
from typing import Any

import numpy as np
import yaml

from eigendex_ros.config import find, read_document, validate
from eigendex_ros.files import write_whole
from eigendex_ros.geometry import transform_points
from eigendex_ros.hand_file import HandFile
from eigendex_ros.learning.new_hand.cube_place import DROPS, place_cube
from eigendex_ros.learning.prior.hand import Hand
from eigendex_ros.policy.contract import Contract, load_contract, preset_for
from eigendex_ros.robot import Kinematics, OwnHand, load_robot
from eigendex_ros.trials.task import Cube, CubeTask

_HAND_FILE = "hand.yaml"
_DENSITY_KG_M3 = 400  # DeXtreme's cube.


def write_starter(hand: Hand, file: HandFile, cube_m: float, out_dir: Path) -> dict[str, Any]:
    """Returns a summary. Raises InputError before it writes anything."""
    robot = OwnHand(file)
    preset = preset_for(robot)
    sizes = {
        "size_m": cube_m,
        "mass_kg": float(f"{_DENSITY_KG_M3 * cube_m**3:.2g}"),
        "friction": 0.5,
    }
    task, held = place_cube(preset, validate(Cube, sizes, "the cube"), _knuckles_m(hand, preset))
    documents = {
        _HAND_FILE: (
            "Policies and logs carry this hand, and a policy fits only the very hand that it was "
            "made with.",
            robot.document,
        ),
        "task.yaml": (
            "In the robot frame of the hand file, with z up.",
            task.model_dump(mode="json", exclude_defaults=True) | {"robot": _HAND_FILE},
        ),
        "contract.yaml": (
            "The joints are in the network's order. For your own network, make all of this match.",
            _contract(preset, file, task),
        ),
        "training.yaml": (
            "The shipped cube policy's recipe. It needs a prior in the folder `prior`, here.",
            read_document(find("training", "cube-allegro"))
            | {"contract": "contract.yaml", "task": "task.yaml"}
            | {"exploration": {"formulation": "eigendexplore", "prior": {"folder": "prior"}}},
        ),
        "rig.yaml": (
            "Put in your driver's topics, its names for the joints, and your cameras.",
            _rig(file),
        ),
        "emulated-rig.yaml": ("A rehearsal with no hardware.", _rig(file) | {"emulated": True}),
    }
    for name, (comment, document) in documents.items():
        text = yaml.safe_dump(
            document, sort_keys=False, default_flow_style=None, allow_unicode=True, width=100
        )
        write_whole(out_dir / name, f"# {comment}\n{text}".encode())
    return {
        "folder": str(out_dir),
        "robot": robot,
        "joint_names": preset.joint_names,
        "mimic_joints": [link.mimic.name for link in file.links if link.mimic],
        "cube_held": held,
        "cube_drops": DROPS,
    }


def _knuckles_m(hand: Hand, contract: Contract) -> np.ndarray:
    """(fingers, 3) in the robot frame, thumb first."""
    robot = load_robot(contract.robot)
    poses = Kinematics(robot, contract.joint_names).link_poses(contract.start_rad[None])[0]
    return np.concatenate(
        [
            transform_points(
                poses[robot.link_index(hand.model.body(k.body).name)], k.offset_m[None]
            )
            for k, *_ in hand.fingers
        ]
    )


def _contract(preset: Contract, file: HandFile, task: CubeTask) -> dict[str, Any]:
    """The shipped cube policy's terms. Targets change no faster than the joints are rated."""
    shipped = load_contract("eigendex-allegro")
    observation = shipped.observation.model_dump(mode="json", exclude_defaults=True)
    for term in observation["terms"]:
        if "origin_m" in term:
            term["origin_m"] = list(task.goal_position_m)
    shares = [
        joint.speed_rad_s / shipped.rate_hz / (joint.upper_rad - joint.lower_rad)
        for joint in file.joints.values()
        if joint.speed_rad_s
    ]
    smoothing = min([shipped.action.groups["hand"].smoothing, *shares])
    document = preset.model_dump(mode="json", exclude_defaults=True, exclude={"observation"})
    document["action"]["groups"]["hand"]["smoothing"] = float(f"{smoothing:.3g}")
    return document | {"robot": _HAND_FILE, "rate_hz": shipped.rate_hz, "observation": observation}


def _rig(file: HandFile) -> dict[str, Any]:
    device = {
        "driver": "topics",
        "state_topic": f"/hand_{file.name}/joint_states",
        "command_topic": f"/hand_{file.name}/joint_commands",
        "command_type": "joint_state",  # It carries names, so no order can be wrong.
        "joints": {name: name for name in file.joints},
    }
    return {"robot": _HAND_FILE, "devices": {"hand": device}, "base": {"rpy_deg": [0, 0, 0]}}
