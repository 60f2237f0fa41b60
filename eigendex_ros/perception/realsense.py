"""Intel RealSense D400 cameras, through pyrealsense2."""

import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import Any

import numpy as np

from eigendex_ros.errors import Fault, one_line
from eigendex_ros.perception.camera import CameraSettings, Frame, Intrinsics

try:
    import pyrealsense2 as rs
except ImportError as error:
    raise Fault(
        f"RealSense cameras need eigendex_ros[hardware] and libusb-1.0: {one_line(error)}"
    ) from None

RECONNECT_AFTER_S = 2.0
_CLOCK_DRIFT = 1e-4
# Both project as OpenCV does, with the same coefficients.
_OPENCV_MODELS = (rs.distortion.brown_conrady, rs.distortion.inverse_brown_conrady)


def usb_devices() -> Iterable[Any]:
    return rs.context('{"dds": {"enabled": false}}').query_devices()


class RealSense:
    """Streams from construction until `close`. Raises Fault if the camera cannot be started.

    The library keeps only its newest frames, so nothing queues up behind a slow reader.
    """

    def __init__(
        self, settings: CameraSettings, devices: Callable[[], Iterable[Any]] = usb_devices
    ) -> None:
        self.serial = settings.serial
        self.dropped = 0  # Frames that were captured but never read.
        self._settings, self._devices = settings, devices
        self._pipeline: Any = None
        self._start()

    def __enter__(self) -> "RealSense":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        pipeline, self._pipeline = self._pipeline, None
        if pipeline:
            with suppress(RuntimeError):  # It is unplugged.
                pipeline.stop()

    def read(self, timeout_s: float) -> Frame | None:
        """The newest unread frame, stamped on the system clock; None if none comes in time.

        A camera that stays silent is looked for again, by its serial number.
        """
        deadline_s = time.monotonic() + timeout_s
        while self._pipeline and (left_s := deadline_s - time.monotonic()) > 0:
            try:
                arrived, frames = self._pipeline.try_wait_for_frames(max(round(left_s * 1e3), 1))
                if arrived and (frame := self._copy(frames)):
                    self._heard_s = time.monotonic()
                    return frame
            except RuntimeError:
                self.close()
        time.sleep(max(deadline_s - time.monotonic(), 0))
        if time.monotonic() - self._heard_s > RECONNECT_AFTER_S:
            self.close()
            with suppress(Fault):
                self._start()
        return None

    def _start(self) -> None:
        settings, self._heard_s = self._settings, time.monotonic()
        mode = (settings.width, settings.height)
        config = rs.config()
        config.enable_stream(rs.stream.color, *mode, rs.format.rgb8, settings.rate_hz)
        if settings.depth:
            config.enable_stream(rs.stream.depth, *mode, rs.format.z16, settings.rate_hz)
        device = None
        try:
            device = self._choose()
            pipeline = rs.pipeline(rs.context('{"dds": {"enabled": false}}'))
            pipeline.set_device(device)
            color = pipeline.start(config).get_stream(rs.stream.color)
            self._pipeline = pipeline
            self.intrinsics = _intrinsics(color.as_video_stream_profile().get_intrinsics())
            self._set_options(device)
        except (RuntimeError, Fault) as error:
            self.close()
            link = _info(device, rs.camera_info.usb_type_descriptor) if device else None
            raise Fault(
                f"camera {settings.name!r} cannot stream {mode[0]}x{mode[1]} at "
                f"{settings.rate_hz} Hz{f' over USB {link}' if link else ''}: {one_line(error)}"
            ) from None
        self._align = rs.align(rs.stream.color)
        self._numbers: list[int] = []
        self._clock = DeviceClock()

    def _choose(self) -> Any:
        # Starting a pipeline without a device would block for 15 s.
        found = {_info(device, rs.camera_info.serial_number): device for device in self._devices()}
        connected = ", ".join(map(str, found)) or "none"
        if self.serial is None and len(found) > 1:
            raise Fault(f"set `serial` to one of {connected}")
        serial = self.serial or next(iter(found), "")
        if serial not in found:
            raise Fault(f"no RealSense {serial or 'camera'} is connected (found: {connected})")
        self.serial = serial
        return found[serial]

    def _set_options(self, device: Any) -> None:
        for sensor in device.query_sensors():
            options = {rs.option.global_time_enabled: 1.0, rs.option.auto_exposure_priority: 0.0}
            streams = {profile.stream_type() for profile in sensor.get_stream_profiles()}
            if rs.stream.color in streams:
                exposure_s = self._settings.exposure_s
                options[rs.option.enable_auto_exposure] = float(exposure_s is None)
                if exposure_s:  # A D405's colour comes from its depth sensor, which counts finer.
                    unit_s = 1e-6 if rs.stream.depth in streams else 1e-4
                    options[rs.option.exposure] = max(round(exposure_s / unit_s), 1)
            for option, value in options.items():
                if sensor.supports(option):
                    sensor.set_option(option, value)

    def _copy(self, frames: Any) -> Frame | None:
        """Copies the pixels: the library stops after 15 frames if its own are kept."""
        color, depth = frames.get_color_frame(), frames.get_depth_frame()
        parts = [color, depth] if self._settings.depth else [color]
        if not all(parts):
            return None
        numbers = [part.get_frame_number() for part in parts]
        if any(new == old for new, old in zip(numbers, self._numbers, strict=False)):
            return None  # A set repeats the last image of a stream that has stalled.
        self.dropped += max(numbers[0] - self._numbers[0] - 1, 0) if self._numbers else 0
        self._numbers = numbers
        on_host = color.get_frame_timestamp_domain() != rs.timestamp_domain.hardware_clock
        stamp_ns = self._clock.to_host(round(color.get_timestamp() * 1e6), on_host, time.time_ns())
        depth_m = None
        if self._settings.depth:
            aligned = self._align.process(frames).get_depth_frame()
            depth_m = np.asarray(aligned.get_data()) * np.float32(depth.get_units())
        return Frame(stamp_ns, np.array(color.get_data()), depth_m, self._settings.name)


class DeviceClock:
    """Maps a camera's stamps to the host's clock, through wraps and steps of the camera's."""

    def __init__(self) -> None:
        self._last_ns: int | None = None
        self._offset_ns = 0

    def to_host(self, stamp_ns: int, on_host: bool, now_ns: int) -> int:
        """`on_host`: the library claims to have mapped it already. Never later than `now_ns`."""
        if self._last_ns is None:
            self._offset_ns = 0 if on_host else now_ns - stamp_ns
        elif stamp_ns <= self._last_ns:
            self._offset_ns = now_ns - stamp_ns
        elif not on_host:
            self._offset_ns += round(_CLOCK_DRIFT * (stamp_ns - self._last_ns))
        # The frame that arrived soonest gives the best bound.
        self._offset_ns, self._last_ns = min(self._offset_ns, now_ns - stamp_ns), stamp_ns
        return stamp_ns + self._offset_ns


def _info(device: Any, key: Any) -> str | None:
    return device.get_info(key) if device.supports(key) else None


def _intrinsics(lens: Any) -> Intrinsics:
    if lens.model not in _OPENCV_MODELS and any(lens.coeffs):
        raise Fault(f"its distortion model is {lens.model.name}, expected brown_conrady")
    pinhole = {"fx": lens.fx, "fy": lens.fy, "cx": lens.ppx, "cy": lens.ppy}
    return Intrinsics(width=lens.width, height=lens.height, distortion=lens.coeffs, **pinhole)
