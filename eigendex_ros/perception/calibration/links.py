"""Forward kinematics from only some of a robot's joints, such as the arm's or one finger's."""

from collections.abc import Mapping

import numpy as np

from eigendex_ros.errors import InputError
from eigendex_ros.geometry import pose_to_matrix
from eigendex_ros.robot import Kinematics, Robot


def joints_above(robot: Robot, link: str) -> tuple[str, ...]:
    """The joints that move this link, from the base outwards."""
    model, chain = robot.model, [robot.link_index(link)]
    while chain[-1]:
        chain.append(model.body_parentid[chain[-1]])
    moves = np.isin(model.jnt_bodyid, chain)
    moves[model.eq_obj2id[moves[model.eq_obj1id]]] = True  # The leaders of mimic joints.
    return tuple(np.array(robot.joint_names)[moves[robot.joint_ids]].tolist())


def known_link_poses(robot: Robot, q_rad: Mapping[str, float]) -> dict[int, np.ndarray]:
    """T_base_link by link index, for each link whose joints are all given."""
    whole_rad = np.array([[q_rad.get(name, 0.0) for name in robot.joint_names]])
    poses = pose_to_matrix(Kinematics(robot, robot.joint_names).link_poses(whole_rad)[0])
    return {
        index: poses[index]
        for index, link in enumerate(robot.link_names)
        if q_rad.keys() >= set(joints_above(robot, link))
    }


def link_pose(robot: Robot, link: str, q_rad: Mapping[str, float]) -> np.ndarray:
    """T_base_link. Raises InputError if a joint that moves it is not given."""
    if missing := [name for name in joints_above(robot, link) if name not in q_rad]:
        raise InputError(f"{link} is moved by {', '.join(missing)}, and no angle is given for that")
    return known_link_poses(robot, q_rad)[robot.link_index(link)]
