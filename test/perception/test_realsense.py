"""The real library, with its software device in place of a camera."""

import time

import numpy as np
import pytest

from eigendex_ros.errors import Fault
from eigendex_ros.perception.camera import CameraSettings

rs = pytest.importorskip("pyrealsense2", exc_type=ImportError, reason="needs libusb-1.0")
from eigendex_ros.perception import realsense  # noqa: E402

WIDTH, HEIGHT, FOCAL = 160, 120, 150.0
SETTINGS = CameraSettings(width=WIDTH, height=HEIGHT)


class Device:
    def __init__(self, serial="111", depth_unit_m=0.001, baseline_m=0.0, model=None, scale=1):
        self.device, self.number = rs.software_device(), 0
        self.device.register_info(rs.camera_info.serial_number, serial)
        self.device.register_info(rs.camera_info.usb_type_descriptor, "2.1")
        self._unit_m, self._streams = depth_unit_m, []
        lens = rs.intrinsics()
        width, height = scale * WIDTH, scale * HEIGHT
        lens.width, lens.height, lens.ppx, lens.ppy = width, height, width / 2, height / 2
        lens.fx = lens.fy = scale * FOCAL
        lens.model, lens.coeffs = model or rs.distortion.brown_conrady, [0.1 if model else 0] * 5
        kinds = ((rs.stream.depth, rs.format.z16, 2), (rs.stream.color, rs.format.rgb8, 3))
        for uid, (kind, form, size) in enumerate(kinds):
            sensor, stream = self.device.add_sensor(kind.name), rs.video_stream()
            stream.type, stream.fmt, stream.bpp, stream.uid, stream.index = kind, form, size, uid, 0
            stream.width, stream.height, stream.fps, stream.intrinsics = width, height, 30, lens
            self._streams.append((sensor, sensor.add_video_stream(stream, True), size))
        (sensor, depth, _), (_, color, _) = self._streams
        sensor.add_read_only_option(rs.option.depth_units, depth_unit_m)
        between = rs.extrinsics()
        between.rotation, between.translation = np.eye(3).ravel().tolist(), [baseline_m, 0, 0]
        depth.register_extrinsics_to(color, between)
        self.began_ms = time.time() * 1000 - 60_000

    def expose(self, depth=500, streams=(0, 1), rgb=None):
        self.number += 1
        images = (
            np.full((HEIGHT, WIDTH), depth, "u2"),
            np.full((HEIGHT, WIDTH, 3), self.number, "u1") if rgb is None else rgb,
        )
        for index in streams:
            (sensor, profile, size), frame = self._streams[index], rs.software_video_frame()
            frame.pixels, frame.bpp, frame.stride = images[index], size, images[index][0].nbytes
            frame.frame_number, frame.timestamp = self.number, self.began_ms + self.number * 100 / 3
            frame.domain, frame.depth_units = rs.timestamp_domain.global_time, self._unit_m
            frame.profile = profile.as_video_stream_profile()
            sensor.on_video_frame(frame)

    def first_frame(self, camera, **image):
        """The library holds back the first sets, until it has seen both streams."""
        for _ in range(50):
            self.expose(**image)
            if frame := camera.read(0.2):
                return frame
        raise AssertionError("no frame came")


def connect(*devices, settings=SETTINGS):
    return realsense.RealSense(settings, lambda: [each.device for each in devices])


def test_capture_goes_on_while_the_reader_keeps_its_frames():
    device = Device()
    with connect(device) as camera:
        kept = [device.first_frame(camera) for _ in range(200)]
    shown = [int(frame.rgb[0, 0, 0]) for frame in kept]
    assert shown == sorted(set(shown))
    captured_ms = device.began_ms + np.array(shown) * 100 / 3
    np.testing.assert_allclose([frame.stamp_ns / 1e6 for frame in kept], captured_ms, 0, 0.01)


def test_a_slow_reader_gets_the_newest_frame_and_a_count_of_the_rest():
    device = Device()
    with connect(device) as camera:
        first = int(device.first_frame(camera).rgb[0, 0, 0])
        for _ in range(40):
            device.expose()
        assert camera.read(5).rgb[0, 0, 0] == device.number
        assert camera.dropped == device.number - first - 1
        assert camera.read(0.05) is None


@pytest.mark.parametrize(("unit_m", "steps"), [(0.001, 500), (0.0001, 5000)], ids=["D435", "D405"])
def test_depth_is_in_metres_and_aligned_to_colour(unit_m, steps):
    device, half = Device(depth_unit_m=unit_m, baseline_m=0.05), np.arange(WIDTH) < 80
    with connect(device) as camera:
        row_m = device.first_frame(camera, depth=steps * half).depth_m[60]
        assert (camera.intrinsics.fx, camera.intrinsics.cx) == (FOCAL, WIDTH / 2)
    assert row_m.max() == pytest.approx(0.5)
    assert np.flatnonzero(row_m).max() == pytest.approx(79 + FOCAL * 0.05 / 0.5, abs=1)


def test_old_depth_is_not_paired_with_new_colour():
    device = Device()
    with connect(device) as camera:
        device.first_frame(camera)
        while camera.read(0.05):
            pass
        for _ in range(20):
            device.expose(streams=[1])
            assert camera.read(0.01) is None


def test_an_unplugged_camera_gives_no_frames_and_is_found_again(monkeypatch):
    monkeypatch.setattr(realsense, "RECONNECT_AFTER_S", 0.0)
    plugged = [Device("111")]
    with realsense.RealSense(SETTINGS, lambda: [each.device for each in plugged]) as camera:
        plugged[0].expose()
        plugged[:] = [Device("222")]
        while camera.read(0.05):
            pass
        assert camera.read(0.05) is None
        plugged.append(Device("111"))
        assert camera.read(0.01) is None
        monkeypatch.setattr(realsense, "RECONNECT_AFTER_S", 60.0)
        assert plugged[1].first_frame(camera, depth=700).depth_m.max() == pytest.approx(0.7)


def test_the_serial_number_chooses_the_camera():
    devices = Device("111"), Device("222")
    with connect(*devices, settings=SETTINGS.model_copy(update={"serial": "222"})) as camera:
        assert devices[1].first_frame(camera, depth=900).depth_m.max() == pytest.approx(0.9)


@pytest.mark.parametrize(
    ("devices", "change", "cause"),
    [
        ([], {}, "no RealSense camera is connected"),
        ([{}], {"serial": "9"}, r"no RealSense 9 is connected \(found: 111\)"),
        ([{}, {"serial": "222"}], {}, "one of 111, 222"),
        ([{}], {"rate_hz": 60}, "160x120 at 60 Hz over USB 2.1"),
        ([{"model": rs.distortion.ftheta}], {}, "distortion model is ftheta"),
    ],
)
def test_refusals_name_the_cause(devices, change, cause):
    with pytest.raises(Fault, match=cause):
        connect(*(Device(**each) for each in devices), settings=SETTINGS.model_copy(update=change))


def test_a_wrapping_device_clock_maps_to_rising_host_times():
    clock, wrap_ns = realsense.DeviceClock(), 2**32 * 1000
    captured_ns = 10**18 + np.arange(100) * 33_000_000
    delays_ns = np.random.default_rng(0).integers(1_000_000, 9_000_000, 100)
    stamps_ns = [
        clock.to_host(int(at - 10**18 - 10**9) % wrap_ns, False, int(at + delay))
        for at, delay in zip(captured_ns, delays_ns, strict=True)
    ]
    assert (np.diff(stamps_ns) > 0).all()
    assert ((captured_ns <= stamps_ns) & (stamps_ns <= captured_ns + delays_ns)).all()
    assert stamps_ns[-1] - captured_ns[-1] < 2_000_000
