"""Joins a live stream with the calibration files that its settings name."""

from eigendex_ros.errors import InputError
from eigendex_ros.perception.calibration.files import load_extrinsics, load_intrinsics
from eigendex_ros.perception.camera import Camera, CameraSettings, Intrinsics
from eigendex_ros.robot import load_robot


def mount_camera(
    settings: CameraSettings, robot: str, stream: Intrinsics, serial: str | None = None
) -> Camera:
    """Raises InputError if a file is missing, or is another camera's, video mode's or robot's."""
    try:
        if settings.extrinsics is None:
            raise InputError("`extrinsics` is missing; run `eigendex calibrate extrinsics`")
        intrinsics = stream
        if settings.intrinsics:
            lens = load_intrinsics(
                settings.intrinsics, (stream.width, stream.height), settings.is_rectified
            )
            lens.check_stream(stream, serial)
            intrinsics = lens.intrinsics
        mount = load_extrinsics(settings.extrinsics, load_robot(robot))
        mount.check_stream(intrinsics, serial)
    except InputError as error:
        raise InputError(f"camera {settings.name!r}: {error}") from None
    return Camera(settings.name, intrinsics, mount.T_mount_camera, mount.link)
