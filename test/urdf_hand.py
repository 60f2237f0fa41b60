"""A small hand's URDF package, and forward kinematics straight from any URDF."""

from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import trimesh
from scipy.spatial.transform import Rotation

# Not in the tree's order, so that a mix-up of the file's order and MuJoCo's shows.
_KNUCKLES = {
    "ring": ("0 -0.026 0.09", "0 0 0"),
    "thumb": ("0.004 0.045 0.025", "-0.9 0 0"),
    "index": ("0 0.026 0.09", "0 0 0"),
    "middle": ("0 0 0.092", "0 0 0"),
}
_MESH = '<origin xyz="0 0 {}"/><geometry><mesh filename="{}" scale="{}"/></geometry>'


def write_hand(folder: Path) -> Path:
    """An arm's joint, a palm facing +x, and four fingers. Two second joints are mimics."""
    package = folder / "my_hand_description"
    for name in ("urdf", "meshes"):
        (package / name).mkdir(parents=True)
    trimesh.creation.box((20, 80, 90)).export(package / "meshes/palm.STL", "stl")  # Millimetres.
    trimesh.creation.box((0.016, 0.018, 0.04)).export(package / "meshes/bone.obj")
    palm = _MESH.format(0.045, "package://my_hand_description/meshes/palm.STL", "1e-3 1e-3 1e-3")
    bone = _MESH.format(0.025, "../meshes/bone.obj", "1 1 1")
    tip = '<origin xyz="0 0 0.02"/><geometry><cylinder radius="0.008" length="0.04"/></geometry>'
    parts = ['<link name="world"/>']

    def add(link, parent, xyz, rpy="0 0 0", kind="revolute", inside="", shape=""):
        parts.append(
            f'<link name="{link}">{shape and f"<collision>{shape}</collision>"}</link>'
            f'<joint name="{link}_joint" type="{kind}"><parent link="{parent}"/>'
            f'<child link="{link}"/><origin xyz="{xyz}" rpy="{rpy}"/><axis xyz="0 1 0"/>'
            f"{inside}</joint>"
        )

    def limit(upper):
        return f'<limit lower="-0.1" upper="{upper}" effort="0.6" velocity="6"/>'

    add("mount", "world", "0.3 0 0.2", "0.4 0.5 0.6", "continuous")
    add("palm", "mount", "0 0.01 0.02", "0 0 0.3", "fixed", shape=palm)
    for i, (name, (xyz, rpy)) in enumerate(_KNUCKLES.items()):
        mimic = f'<mimic joint="{name}_1_joint" multiplier="0.8" offset="0.1"/>' * (i % 2 == 0)
        add(f"{name}_2", f"{name}_1", "0 0 0.047", inside=limit(1.6) + mimic, shape=tip)
        add(f"{name}_1", "palm", xyz, rpy, inside=limit(1.2 + i / 10), shape=bone)
        add(f"{name}_tip", f"{name}_2", "0 0 0.04", kind="fixed")
    path = package / "urdf/my_hand.urdf"
    path.write_text(f'<robot name="my_hand">{"".join(parts)}</robot>')
    return path


def read_joints(path):
    """By child link."""
    return {j.find("child").get("link"): j for j in ElementTree.parse(path).findall("joint")}


def urdf_position_m(joints, q_rad, link, root=None, point_m=(0, 0, 0)):
    """A point of a link in the root's frame, by walking up the URDF's tree."""
    while link != root and (joint := joints.get(link)) is not None:
        origin = joint.find("origin").attrib
        xyz, rpy = (np.array(origin.get(k, "0 0 0").split(), float) for k in ("xyz", "rpy"))
        if joint.get("type") != "fixed":
            axis = np.array(joint.find("axis").get("xyz").split(), float)
            angle_rad = q_rad.get(joint.get("name"))
            if (mimic := joint.find("mimic")) is not None:
                angle_rad = float(mimic.get("multiplier", 1)) * q_rad[mimic.get("joint")]
                angle_rad += float(mimic.get("offset", 0))
            point_m = Rotation.from_rotvec(axis / np.linalg.norm(axis) * angle_rad).apply(point_m)
        point_m = xyz + Rotation.from_euler("xyz", rpy).apply(point_m)
        link = joint.find("parent").get("link")
    return np.array(point_m)
