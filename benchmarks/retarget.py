"""Human postures retargeted to the Allegro hand, beside dex-retargeting in its own environment."""

import json
import subprocess
import tempfile
from pathlib import Path

import mujoco
import numpy as np

from benchmarks.common import peer_python, reference_data, timed_ms
from eigendex_ros.learning.prior.hand import Hand, load_hand
from eigendex_ros.learning.prior.postures import load_postures
from eigendex_ros.learning.prior.retarget import ITERATIONS, retarget

_PEER_POSTURES = 1000


def measure() -> dict:
    data, python = (
        reference_data(),
        peer_python("dex-retargeting", "dex-retargeting==0.5.0", "torch", "six"),
    )
    keypoints = load_postures(data / "human-hands/keypoints21.npz").keypoints
    hand = load_hand("allegro")
    ours = (
        1000 * len(keypoints) / min(timed_ms(lambda: retarget(hand, keypoints)) for _ in range(3))
    )
    with tempfile.TemporaryDirectory() as folder:
        np.save(postures := Path(folder) / "postures.npy", keypoints[:_PEER_POSTURES])
        urdf = data / "dextreme/allegro_urdf/allegro_hand_right.urdf"
        script = Path(__file__).with_name("retarget_peer.py")
        found = json.loads(
            subprocess.check_output(
                [python, "-I", script, urdf, postures], timeout=300
            ).splitlines()[-1]
        )
    return {
        "ours": ours,
        "peer": found["rate"],
        "ratio": ours / found["rate"],
        "unit": "postures/s",
        "ceiling": _placings_a_second(hand) / ITERATIONS,
        "bone_error_deg": _bone_error_deg(hand, keypoints, retarget(hand, keypoints).q_rad),
        "peer_bone_error_deg": _bone_error_deg(hand, keypoints, np.array(found["q_rad"])),
    }


def _placings_a_second(hand: Hand, count: int = 50_000) -> float:
    """MuJoCo's forward kinematics alone, which is the least that an iteration needs."""
    model, data = hand.model, mujoco.MjData(hand.model)
    data.qpos[:] = 0.3
    taken_ms = timed_ms(lambda: [mujoco.mj_kinematics(model, data) for _ in range(count)])
    return 1000 * count / taken_ms


def _bone_error_deg(hand: Hand, keypoints: np.ndarray, q_rad: np.ndarray) -> float:
    """The mean angle between robot and human bones. It is what we minimise; the peer fits tips."""
    axes, cosines = hand.palm_axes(), []
    indices = [[point.keypoint for point in finger] for finger in hand.fingers]
    for posture, q in zip(keypoints[:_PEER_POSTURES], q_rad, strict=False):
        robot, human = (
            np.diff(hand.finger_points_m(q), axis=1) @ axes.T,
            np.diff(posture[indices], axis=1),
        )
        lengths = np.linalg.norm(robot, axis=2) * np.linalg.norm(human, axis=2)
        cosines.append((robot * human).sum(axis=2) / lengths)
    return float(np.degrees(np.arccos(np.clip(cosines, -1, 1))).mean())
