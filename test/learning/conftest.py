from pathlib import Path

import numpy as np
import pytest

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


@pytest.fixture
def gripper_urdf(tmp_path) -> Path:
    """Three fingers with absent meshes, whose second joints mimic their first; and `map.yaml`."""
    parts, limit = ['<link name="palm"/>'], '<limit lower="0" upper="1.5" effort="1" velocity="1"/>'
    mesh = '<visual><geometry><mesh filename="package://absent/link.stl"/></geometry></visual>'
    bases = {"thumb": "0.03 0.02 0.01", "index": "0 0.02 0.09", "middle": "0 -0.01 0.09"}
    for name, xyz in bases.items():
        mimic = f'<mimic joint="{name}_1" multiplier="0.8" offset="0.1"/>'
        for link, parent, at, kind, extra in (
            (f"{name}_1", "palm", xyz, "revolute", limit),
            (f"{name}_2", f"{name}_1", "0 0 0.045", "revolute", limit + mimic),
            (f"{name}_tip", f"{name}_2", "0 0 0.04", "fixed", ""),
        ):
            parts.append(
                f'<link name="{link}">{mesh}</link><joint name="{link}" type="{kind}">'
                f'<parent link="{parent}"/><child link="{link}"/><origin xyz="{at}"/>'
                f'<axis xyz="0 1 0"/>{extra}</joint>'
            )
    path = tmp_path / "gripper.urdf"
    path.write_text(f'<robot name="gripper">{"".join(parts)}</robot>')
    chains = "".join(f"  {n}: [{n}_1, {n}_2, null, {n}_tip]\n" for n in bases)
    (tmp_path / "map.yaml").write_text(f"urdf: gripper.urdf\nfingers:\n{chains}")
    return path
