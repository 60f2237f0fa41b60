"""Compares a rig with the set-up in which a policy was trained."""

import numpy as np

from eigendex_ros.geometry import XYZW_FROM_WXYZ, quat_angle, quat_difference, quat_to_matrix
from eigendex_ros.hardware.device import Check
from eigendex_ros.hardware.rig import Rig
from eigendex_ros.hardware.setups import ARMS
from eigendex_ros.policy.contract import Contract
from eigendex_ros.robot import load_robot

_TILT_DEG = 2.0
_TABLE_HEIGHT_M = 0.01  # As much as training varied it.
_TABLE_EDGE_M = 0.05
_MOUNT_M, _MOUNT_DEG = 0.003, 2.0


def check_rig(rig: Rig, contract: Contract) -> list[Check]:
    """Robot, base, and for an arm the table and the hand's mount."""
    detail = f"the rig has {rig.robot}; the policy is for {contract.robot}"
    checks = [Check("robot", rig.robot == contract.robot, detail)]
    if not checks[0].ok:
        return checks
    model = load_robot(rig.robot).model
    R_rig_robot = quat_to_matrix(rig.base.pose[3:])
    trained_up = -model.opt.gravity / np.linalg.norm(model.opt.gravity)
    tilt_deg = float(np.degrees(np.arccos(np.clip(R_rig_robot[2] @ trained_up, -1, 1))))
    detail = f"tilted {tilt_deg:.1f} degrees from training, expected at most {_TILT_DEG:g}"
    checks.append(Check("base", tilt_deg <= _TILT_DEG, detail))
    if not (rig.table and rig.mount):
        return checks

    arm = ARMS[rig.robot]
    corners_m = (rig.table.corners_m() - rig.base.position_m) @ R_rig_robot
    trained_m = arm.table.corners_m()
    top_m, trained_top_m = corners_m[:, 2].max(), trained_m[:, 2].max()
    detail = (
        f"its top is {top_m:.3f} m above the base, expected {trained_top_m:.3f} "
        f"+- {_TABLE_HEIGHT_M:g}"
    )
    level = abs(top_m - trained_top_m) <= _TABLE_HEIGHT_M + 1e-9
    checks.append(Check("table height", bool(level), detail))
    trained_in_rig_m = trained_m @ R_rig_robot.T + rig.base.position_m
    beyond_m = np.abs(trained_in_rig_m - rig.table.center_m) - np.array(rig.table.size_m) / 2
    short_m = max(float(beyond_m[:, :2].max()), 0.0)
    detail = (
        f"it ends {short_m:.3f} m short of the training table, which is centred at "
        f"{arm.table.center_m[:2]} in the robot frame; expected at most {_TABLE_EDGE_M:g}"
    )
    checks.append(Check("table position", short_m <= _TABLE_EDGE_M, detail))

    palm = model.body(arm.palm_link)
    off_m = float(np.linalg.norm(rig.mount.pose[:3] - palm.pos))
    off_rad = quat_angle(quat_difference(rig.mount.pose[3:], palm.quat[XYZW_FROM_WXYZ]))
    off_deg = float(np.degrees(off_rad))
    detail = (
        f"{off_m * 1000:.1f} mm and {off_deg:.1f} degrees from training, expected at most "
        f"{_MOUNT_M * 1000:g} and {_MOUNT_DEG:g}"
    )
    checks.append(Check("hand mount", off_m <= _MOUNT_M and off_deg <= _MOUNT_DEG, detail))
    return checks
