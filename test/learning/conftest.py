from pathlib import Path

import pytest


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
