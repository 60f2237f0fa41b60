"""Turns another tracker's poses into ours: robot frame, object frame and capture time."""

from numpy.typing import ArrayLike

from eigendex_ros.errors import InputError
from eigendex_ros.geometry import pose_from_matrix, pose_to_matrix
from eigendex_ros.perception.calibration.files import load_extrinsics
from eigendex_ros.perception.calibration.transforms import from_pose
from eigendex_ros.perception.camera import ExternalPoseSettings
from eigendex_ros.perception.history import JointHistory
from eigendex_ros.robot import Kinematics, load_robot
from eigendex_ros.samples import PoseSample

_MAX_JOINT_SKEW_NS = 20_000_000
_MAX_REORDER_NS = 10**9  # A stamp that is further back shows that the clock was set back.


class ExternalPose:
    def __init__(self, settings: ExternalPoseSettings, robot: str) -> None:
        self._settings, self._robot = settings, load_robot(robot)
        self._kinematics = Kinematics(self._robot, self._robot.joint_names)
        path = settings.extrinsics
        self._mount = load_extrinsics(path, self._robot) if path else None
        self._T_mesh_object = from_pose([*settings.object_origin_m, *settings.object_quat_xyzw])
        self._last_stamp_ns = 0

    def convert(
        self, stamp_ns: int, pose: ArrayLike, joints: JointHistory | None = None
    ) -> PoseSample | None:
        """`pose` is the message's x y z qx qy qz qw. A camera on the arm needs `joints`.

        None for a message that is no newer than the last, or has no joint state to go with it.
        Raises InputError for one that cannot be a stamped pose in metres.
        """
        try:
            if stamp_ns <= 0:
                raise InputError("the message has no stamp, so its age is unknown")
            T = from_pose(pose) @ self._T_mesh_object
        except InputError as error:
            raise InputError(f"{self._settings.topic}: {error}") from None
        if 0 <= self._last_stamp_ns - stamp_ns < _MAX_REORDER_NS:
            return None
        self._last_stamp_ns = stamp_ns
        captured_ns = stamp_ns - round(self._settings.latency_s * 1e9)
        if self._mount:
            link_poses = None
            if self._mount.link:
                sample = joints.at(captured_ns) if joints else None
                if sample is None or abs(sample.stamp_ns - captured_ns) > _MAX_JOINT_SKEW_NS:
                    return None
                q_rad = sample.ordered(self._robot.joint_names).q_rad
                link_poses = self._kinematics.link_poses(q_rad[None])[0]
            T = pose_to_matrix(self._mount.camera_pose(self._robot, link_poses)) @ T
        return PoseSample(captured_ns, pose_from_matrix(T))
