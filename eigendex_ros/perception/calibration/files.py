"""The camera files that a rig names, and the checks that they belong to its stream and robot."""

import re
from pathlib import Path

import numpy as np
from pydantic import Field, model_validator

from eigendex_ros.config import Settings, lookup, read_document, validate
from eigendex_ros.errors import InputError
from eigendex_ros.geometry import pose_from_matrix, pose_to_matrix
from eigendex_ros.perception.calibration import foreign
from eigendex_ros.perception.calibration.links import joints_above, link_pose
from eigendex_ros.perception.calibration.transforms import Transform
from eigendex_ros.perception.camera import Intrinsics
from eigendex_ros.robot import Robot, load_robot

ARM = "iiwa14-sharpa"
# Factory values and a good calibration agree far better; another lens or imager does not.
FOCAL_TOLERANCE = 0.05
_ARM_BASE = re.compile(r"(.*[_/])?(link_?0|base|base_link)")


class CameraFile(Settings):
    """What identifies the stream that a calibration was made on. Unknown parts go unchecked."""

    format_version: int = 1
    serial: str | None = Field(default=None, coerce_numbers_to_str=True)
    intrinsics: Intrinsics | None = None

    def check_stream(self, stream: Intrinsics, serial: str | None = None) -> None:
        """Raises InputError if the calibration was made on another camera or video mode."""
        if self.serial and serial and self.serial != serial:
            raise InputError(
                f"the calibration is for camera {self.serial}, but the stream is from {serial}"
            )
        if (own := self.intrinsics) is None:
            return
        if (own.width, own.height) != (stream.width, stream.height):
            raise InputError(
                f"the calibration is for {own.width}x{own.height} images, but the stream is "
                f"{stream.width}x{stream.height}"
            )
        if abs(stream.fx / own.fx - 1) > FOCAL_TOLERANCE:
            raise InputError(
                f"the calibration is for a focal length of {own.fx:.0f} px, but the stream has "
                f"{stream.fx:.0f} px: it is another lens, imager or zoom"
            )


class LensQuality(Settings):
    views: int
    rms_px: float
    std_px: dict[str, float]  # Of fx, fy, cx and cy.


class Lens(CameraFile):
    intrinsics: Intrinsics
    quality: LensQuality | None = None


class PoseQuality(Settings):
    """Residuals say how well the samples agree; `std_*` how well they fix the camera's pose."""

    samples: int
    residual_m: float
    residual_rad: float
    std_m: float
    std_rad: float
    rms_px: float | None = None


class Extrinsics(CameraFile):
    """The pose of the camera's optical frame: in the robot frame, or on the moving `link`."""

    robot: str | None = None
    T_base_camera: Transform | None = None
    T_flange_camera: Transform | None = None
    link: str | None = None
    quality: PoseQuality | None = None

    @model_validator(mode="after")
    def _check_mounting(self) -> "Extrinsics":
        if (self.T_base_camera is None) == (self.T_flange_camera is None):
            raise ValueError("expected exactly one of T_base_camera and T_flange_camera")
        if (self.T_flange_camera is None) != (self.link is None):
            raise ValueError("`link` must be given with T_flange_camera, and only with it")
        return self

    @property
    def T_mount_camera(self) -> np.ndarray:
        T = self.T_flange_camera if self.link else self.T_base_camera
        assert T is not None
        return T

    def check_robot(self, robot: Robot) -> None:
        if self.robot not in (None, robot.name):
            raise InputError(f"the calibration is for {self.robot}, but the robot is {robot.name}")
        if self.link is not None:
            robot.link_index(self.link)

    def camera_pose(self, robot: Robot, link_poses: np.ndarray | None = None) -> np.ndarray:
        """(7,) in the robot frame. A camera on a link needs `link_poses`, (links, 7)."""
        if self.link is None:
            return pose_from_matrix(self.T_mount_camera)
        if link_poses is None:
            raise InputError(f"the camera rides on {self.link}, so its pose needs joint angles")
        T_base_link = pose_to_matrix(link_poses[robot.link_index(self.link)])
        return pose_from_matrix(T_base_link @ self.T_mount_camera)


def load_intrinsics(
    path: Path, size_px: tuple[int, int] | None = None, rectified: bool = False
) -> Lens:
    """Ours, ROS camera_info, OpenCV or AprilCube; the last needs `size_px`, (width, height)."""
    document = foreign.read_lens_document(path)
    if lookup(document, "camera_matrix"):
        return Lens(intrinsics=foreign.read_lens(document, path, size_px, rectified))
    if lookup(document, "fx"):  # A recording's camera.json.
        document = {k: v for k, v in document.items() if str(k).lower() in Intrinsics.model_fields}
        return Lens(intrinsics=validate(Intrinsics, document, path))
    return validate(Lens, document, path)


def load_extrinsics(path: Path, robot: Robot | None = None) -> Extrinsics:
    """Ours, easy_handeye2 or MoveIt Calibration. With `robot`, it must be that robot's."""
    found = read_transform(path)
    try:
        if isinstance(found, foreign.NamedTransform):
            return attach(found, robot or load_robot(ARM))
        if robot is not None:
            found.check_robot(robot)
        return found
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def read_transform(path: Path) -> Extrinsics | foreign.NamedTransform:
    if path.suffix.lower() in foreign.LAUNCH_SUFFIXES:
        return foreign.read_launch(path)
    document = read_document(path)
    if lookup(document, "transform"):
        return foreign.read_easy_handeye(document, path)
    if isinstance(document, list | str):
        raise InputError(
            f"{path}: a bare matrix states no direction or unit; convert it with "
            "`eigendex calibrate import --direction ... --unit ...`"
        )
    return validate(Extrinsics, document, path)


def attach(found: foreign.NamedTransform, robot: Robot) -> Extrinsics:
    """Another tool's transform as extrinsics, if both of its frames are known for certain."""
    if "optical" not in found.child.lower():
        raise InputError(
            f"it ends at {found.child!r}, expected an optical frame (z forward); convert it with "
            "`eigendex calibrate import --optical-pose`"
        )
    link = found.parent
    if link not in robot.link_names[1:]:
        # Every description of the arm has the same base, but their flanges and palms differ.
        if not (robot.name == ARM and _ARM_BASE.fullmatch(link)):
            raise InputError(
                f"it starts at {link!r}, which is no link of {robot.name}; convert it with "
                "`eigendex calibrate import --link`"
            )
        link = robot.link_names[1]
    if joints_above(robot, link):
        return Extrinsics(robot=robot.name, T_flange_camera=found.T_parent_child, link=link)
    T_base_camera = link_pose(robot, link, {}) @ found.T_parent_child
    return Extrinsics(robot=robot.name, T_base_camera=T_base_camera)
