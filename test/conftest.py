import os
from pathlib import Path

import numpy as np
import pytest
from hypothesis import settings

os.environ.setdefault("MUJOCO_GL", "disable")
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")  # A test may import it before our package.
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def reference_data() -> Path:
    """Other people's files, which the project does not ship."""
    folder = os.environ.get("EIGENDEX_REFERENCE_DATA")
    if not folder:
        pytest.skip("set EIGENDEX_REFERENCE_DATA to compare with the reference data")
    return Path(folder).absolute()


@pytest.fixture(scope="session")
def leap_policy(tmp_path_factory) -> Path:
    """An untrained LEAP policy."""
    from policies import random_policy

    path = tmp_path_factory.mktemp("policy") / "untrained.onnx"
    return random_policy(path, "playground-leap", gain=0.005)  # Too gentle to drop the cube.


KNUCKLES_M = [(0, 0.025, 0.085), (0, 0, 0.09), (0, -0.02, 0.085), (0, -0.04, 0.075)]
BONES_M = (0.042, 0.026, 0.02)


def _finger(start_m, spread_rad, bends_rad):
    points, pitch_rad = [np.broadcast_to(start_m, (len(spread_rad), 3))], 0
    for length_m, bend_rad in zip(BONES_M, bends_rad.T, strict=True):
        pitch_rad = pitch_rad + bend_rad
        flat = np.cos(pitch_rad)
        bone = [np.sin(pitch_rad), flat * np.sin(spread_rad), flat * np.cos(spread_rad)]
        points.append(points[-1] + length_m * np.transpose(bone))
    return points


@pytest.fixture(scope="session")
def human_keypoints() -> np.ndarray:
    """(200, 21, 3): a right hand in its palm frame, whose fingers mostly curl together."""
    rng, count = np.random.default_rng(0), 200
    curl_rad = rng.uniform(0.15, 1.1, (count, 1))
    points = [np.zeros((count, 3))]
    points += _finger((0.01, 0.03, 0.02), np.full(count, 0.7), rng.uniform(0.2, 0.5, (count, 3)))
    for knuckle_m in KNUCKLES_M:
        bends_rad = curl_rad + rng.normal(0, 0.05, (count, 3))
        points += _finger(knuckle_m, rng.normal(0, 0.05, count), bends_rad)
    return np.stack(points, axis=1)


@pytest.fixture
def postures_file(human_keypoints, tmp_path) -> Path:
    path = tmp_path / "postures.npz"
    np.savez(path, keypoints=human_keypoints, is_right=np.ones(len(human_keypoints), dtype=bool))
    return path
