"""`eigendex calibrate`, from files and on rigs."""

import io
import json
import os
import subprocess
import sys
import uuid
from functools import partial
from pathlib import Path
from types import SimpleNamespace

import cv2
import numpy as np
import pytest
import yaml
from calibration_scene import (
    ARM,
    FLANGE,
    LENS,
    arm_scene,
    facing,
    lens_poses,
    photo_set,
    photograph,
    transform,
)
from cli_runner import COMMAND, eigendex, eigendex_json
from emulated_bench import emulate
from own_dds import LOOPBACK

from eigendex_ros.cli.main import main
from eigendex_ros.config import ASSETS
from eigendex_ros.errors import InputError
from eigendex_ros.geometry import pose_from_matrix
from eigendex_ros.hardware.rig import load_rig
from eigendex_ros.nodes.commissioning.listen import Listener
from eigendex_ros.perception.calibration.files import Lens, load_extrinsics, load_intrinsics
from eigendex_ros.perception.calibration.joint_offsets import load_joint_offsets
from eigendex_ros.perception.calibration.joints import load_postures
from eigendex_ros.perception.calibration.storage import save
from eigendex_ros.perception.calibration.transforms import gap
from eigendex_ros.perception.camera import Intrinsics
from eigendex_ros.robot import load_robot

HERE = Path(__file__).parent
PATHS = os.pathsep.join(map(str, (HERE.parent, HERE.parents[1], os.environ.get("PYTHONPATH", "."))))
ENVIRONMENT = os.environ | LOOPBACK | {"PYTHONPATH": PATHS}
EXAMPLES = ASSETS / "calibration"
T = transform((0.4, -1.2, 0.9), (-120, 10, 20))


@pytest.fixture
def calibrate(monkeypatch, capsys, tmp_path):
    """Runs the command in this process and in a fresh folder. A refusal gives its message."""
    monkeypatch.chdir(tmp_path)

    def run(*words, status=0, typed=""):
        monkeypatch.setattr(sys, "argv", ["eigendex", "calibrate", *map(str, words), "--json"])
        monkeypatch.setattr(sys, "stdin", io.StringIO(typed) if isinstance(typed, str) else typed)
        with pytest.raises(SystemExit) as ended:
            main()
        out, err = capsys.readouterr()
        assert ended.value.code == status, err
        return err if status else json.loads(out)

    return run


def rig_file(folder, example, **changes):
    rig = yaml.safe_load((ASSETS / f"config/rigs/{example}.yaml").read_text()) | changes
    (folder / "lab.yaml").write_text(yaml.safe_dump(rig))
    return folder / "lab.yaml"


def test_example_set_gives_the_example_extrinsics(tmp_path):
    result = eigendex_json("calibrate", "extrinsics", "--samples", EXAMPLES / "example-set.yaml")
    stored = load_extrinsics(EXAMPLES / "example-extrinsics.yaml", load_robot(ARM))
    np.testing.assert_allclose(result["T_base_camera"], stored.T_base_camera, atol=1e-5)
    assert "T_flange_camera" not in result


def test_other_examples_load_and_fit_no_real_device():
    robot = load_robot("allegro")
    assert load_intrinsics(EXAMPLES / "example-intrinsics.yaml").serial == "example"
    offsets = load_joint_offsets(EXAMPLES / "example-joint-offsets.yaml")
    assert offsets.ordered(robot.joint_names)[13] == 1.5
    assert len(load_postures(EXAMPLES / "example-postures.yaml", robot, robot.joint_names)) == 2


def test_lens_then_palm_then_table_from_folders_of_images(calibrate, tmp_path):
    seen = facing((0, 0, 0.5), (30, 0, 0))
    for name, poses in {"lens": lens_poses(), "still": [seen]}.items():
        (tmp_path / name).mkdir()
        photo_set(tmp_path / name, poses)
    lens = calibrate("intrinsics", "--samples", "lens", "--serial", "007", "-o", "lens/lens.yaml")
    assert cv2.imread(lens["overlay"]).shape == (3 * 480, 4 * 640, 3)
    assert "already exists" in calibrate(
        "intrinsics", "--samples", "lens", "-o", "lens/lens.yaml", status=2
    )
    assert calibrate("intrinsics", "--samples", "lens")["quality"] == lens["quality"]

    still = ["--samples", "still", "--intrinsics", "lens/lens.yaml"]
    pose = ["--target-pose", 0.1, 0, -0.02, 0, 0, 0, 1]
    calibrate("palm", *still, *pose, "--robot", "leap", "-o", "camera.yaml")
    mount = load_extrinsics(tmp_path / "camera.yaml", load_robot("leap"))
    assert mount.serial == "007"
    assert gap(mount.T_base_camera, transform((0.1, 0, -0.02)) @ np.linalg.inv(seen))[0] < 0.003
    table = calibrate("table", *still, "--extrinsics", "camera.yaml", "--thickness-m", 0.003)
    assert table["table_top_m"] == pytest.approx(-0.023, abs=1e-4)


def test_lens_that_is_not_the_images_own_is_refused(calibrate, tmp_path):
    _, postures, seen = arm_scene("eye_in_hand", 8)
    extras = [{"q_rad": q_rad} for q_rad in postures]
    samples = photo_set(tmp_path, seen, extras=extras, robot=ARM, link=FLANGE, serial="7")
    save(samples, tmp_path / "set.json")
    save(Lens(intrinsics=LENS.model_copy(update={"width": 848})), tmp_path / "wide.yaml")
    words = ["extrinsics", "--samples", "set.json", "--setup", "Eye_In_Hand"]
    assert calibrate(*words)["link"] == FLANGE
    words += ["-o", "out.yaml"]
    assert "for 848x480 images" in calibrate(*words, "--intrinsics", "wide.yaml", status=2)
    other = ["--intrinsics", EXAMPLES / "example-intrinsics.yaml"]
    assert "for camera example, but the stream is from 7" in calibrate(*words, *other, status=2)
    cv2.imwrite(str(samples.samples[2].image), np.zeros((720, 1280), np.uint8))
    assert "is 1280x720, but the calibration is for 640x480" in calibrate(*words, status=2)
    assert not (tmp_path / "out.yaml").exists()


@pytest.mark.parametrize("delimiter", [" ", ",", ";"])
def test_import_of_a_bare_matrix_needs_its_direction_and_unit(calibrate, delimiter):
    inverse_mm = np.linalg.inv(T)
    inverse_mm[:3, 3] *= 1000
    np.savetxt("T.txt", inverse_mm, delimiter=delimiter)
    words = ["import", "T.txt", "-o", "out.yaml"]
    assert "no direction or unit" in calibrate(*words, status=2)
    words += ["--direction", "robot_to_camera"]
    assert "millimetres" in calibrate(*words, "--unit", "m", status=2)
    lens = EXAMPLES / "example-intrinsics.yaml"
    assert calibrate(*words, "--unit", "mm", "--intrinsics", lens)["serial"] == "example"
    np.testing.assert_allclose(load_extrinsics(Path("out.yaml")).T_base_camera, T, atol=1e-8)


def test_import_joins_foreign_frames_to_the_robot_and_the_optical_frame(calibrate):
    T_link_ee, T_body_optical = transform((0, 0, 0.045)), transform((0, 0.015, 0), (-70, 70, -70))
    words = " ".join(map(str, pose_from_matrix(T)))
    Path("pose.launch").write_text(
        f'<launch><node type="static_transform_publisher" args="{words} ee camera_link"/></launch>'
    )
    result = calibrate(
        *("import", "pose.launch", "-o", "out.yaml", "--link", FLANGE),
        *("--parent-pose", *pose_from_matrix(T_link_ee)),
        *("--optical-pose", *pose_from_matrix(T_body_optical)),
    )
    np.testing.assert_allclose(result["T_flange_camera"], T_link_ee @ T @ T_body_optical, atol=1e-8)


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("extrinsics", "either --samples"),
        ("extrinsics --samples none.json", "No such file"),
        ("intrinsics --samples .", "no samples"),
        ("extrinsics --rig example-leap", "eigendex calibrate palm"),
        ("extrinsics --rig example-sharpa-iiwa --target chessboard:8x6:0.02", "half a turn"),
        ("intrinsics --rig example-leap --target tag:36h11:0:0.05", "expected a board"),
        ("intrinsics --rig example-leap --camera side", "unknown camera"),
        (
            "palm --rig example-allegro --link index_link_3 --target-pose 0 0 0 0 0 0 1",
            "is moved by",
        ),
        ("table --rig example-sharpa-iiwa", "--extrinsics"),
        ("joints --rig emulated-leap", "needs no calibration"),
    ],
)
def test_mistakes_are_refused_before_any_device_is_opened(calibrate, tmp_path, words, cause):
    assert cause in calibrate(*words.split(), status=2)
    assert not any(tmp_path.iterdir())


def test_guided_joints_read_a_limp_hand_through_its_real_driver(calibrate, tmp_path):
    pytest.importorskip("dynamixel_sdk")
    rig, horn_rad = load_rig("emulated-leap"), np.pi / 2 * np.eye(16)[2]
    names = rig.joint_names("hand")
    with emulate(rig) as (host, folder):  # Its physics stands still, as if the hand were held.
        host.inject("hand", encoder_offsets_rad=horn_rad)
        held = {"instruction": "", "q_rad": dict(zip(names, host.q_rad.tolist(), strict=True))}
        Path("postures.json").write_text(json.dumps({"postures": [held]}))
        # Offsets that the rig has already must not enter the new ones.
        hand = {"driver": "leap", "port": str(folder / "hand"), "offsets_rad": {names[0]: 0.3}}
        lab = rig_file(tmp_path, "example-leap", devices={"hand": hand})
        result = calibrate("joints", "--rig", lab, "--postures", "postures.json", typed="\n" * 9)
        assert host.safety()["hand"].safe
    offsets_rad = load_joint_offsets(Path(result["output"])).ordered(names)
    np.testing.assert_allclose(offsets_rad, horn_rad, atol=0.002)
    again = calibrate("joints", "--samples", Path(result["output"]).parent)
    assert again["offsets_rad"] == result["offsets_rad"]


def test_realsense_is_read_with_its_serial_and_refuses_another_cameras_lens(tmp_path, monkeypatch):
    from perception.test_realsense import SETTINGS, Device, realsense

    device, opened = Device(serial="111"), realsense.RealSense
    monkeypatch.setattr(realsense, "RealSense", lambda s: opened(s, lambda: [device.device]))
    with Listener(load_rig("example-leap")) as listener:
        camera = listener.camera(SETTINGS)
        frames = (device.expose(streams=[1]) or camera.read() for _ in range(200))
        assert next(filter(None, frames)).rgb.shape == (120, 160, 3)
    assert (camera.serial, camera.intrinsics.fx) == ("111", 150)
    save(Lens(serial="222", intrinsics=camera.intrinsics), tmp_path / "lens.yaml")
    with Listener(load_rig("example-leap")) as listener, pytest.raises(InputError, match="222"):
        listener.camera(SETTINGS.model_copy(update={"intrinsics": tmp_path / "lens.yaml"}))


@pytest.fixture
def operator(monkeypatch):
    """Shows the board to the RealSense library's software device, and presses Enter."""
    from perception.test_realsense import Device, realsense

    device, opened = Device(serial="111", scale=4), realsense.RealSense
    lens, shown = Intrinsics(width=640, height=480, fx=600, fy=600, cx=320, cy=240), []

    class Exposed(opened):
        def read(self, timeout_s):
            device.expose(streams=[1], rgb=shown[-1])
            return super().read(1.0)  # Long enough that no earlier image is left waiting.

    def show(poses):
        for T_camera_target in poses:
            shown.append(cv2.cvtColor(photograph(T_camera_target, lens=lens), cv2.COLOR_GRAY2RGB))
            yield "\n"
        yield "d\n"

    monkeypatch.setattr(realsense, "RealSense", lambda s: Exposed(s, lambda: [device.device]))
    return lambda poses: SimpleNamespace(readline=partial(next, show(poses), ""))


def test_guided_lens_then_palm_then_table_on_a_realsense(calibrate, operator, tmp_path):
    lab = rig_file(tmp_path, "example-leap", cameras=[{}])
    lens = calibrate("intrinsics", "--rig", lab, "-o", "lens.yaml", typed=operator(lens_poses()))
    assert (lens["serial"], lens["left_out"]) == ("111", [])
    assert lens["intrinsics"]["fx"] == pytest.approx(600, rel=0.005)

    lab = rig_file(tmp_path, "example-leap", cameras=[{"intrinsics": "lens.yaml"}])
    seen, pose = facing((0, 0, 0.5), (30, 0, 0)), ["--target-pose", 0.1, 0, -0.02, 0, 0, 0, 1]
    palm = calibrate("palm", "--rig", lab, *pose, "--keep", "palm", typed=operator([seen] * 2))
    assert (palm["robot"], palm["intrinsics"]) == ("leap", lens["intrinsics"])
    true = transform((0.1, 0, -0.02)) @ np.linalg.inv(seen)
    assert gap(np.array(palm["T_base_camera"]), true)[0] < 0.003
    assert Path(palm["overlay"]).is_file()

    camera = {"intrinsics": "lens.yaml", "extrinsics": "palm/palm.yaml"}
    places = [seen @ transform((x, 0, -0.01)) for x in (-0.04, 0.04)]
    lab = rig_file(tmp_path, "example-leap", cameras=[camera])
    table = calibrate("table", "--rig", lab, "--thickness-m", 0.003, typed=operator(places))
    assert (table["samples"], table["table_top_m"]) == (2, pytest.approx(-0.033, abs=0.001))


def test_topic_that_nobody_publishes_is_named(tmp_path):
    pytest.importorskip("rclpy")
    topic = f"/test_{uuid.uuid4().hex}/image"
    lab = rig_file(tmp_path, "example-leap", cameras=[{"driver": "ros", "color_topic": topic}])
    result = eigendex("calibrate", "intrinsics", "--rig", lab, cwd=tmp_path, env=ENVIRONMENT)
    assert (result.returncode, result.stderr.count("\n")) == (1, 1)
    assert f"no publisher on {topic}" in result.stderr


def test_guided_extrinsics_listen_to_ros_topics_and_command_nothing(tmp_path):
    pytest.importorskip("rclpy")
    space = f"/test_{uuid.uuid4().hex}"
    arm = {"driver": "iiwa", "state_topic": f"{space}/joints", "command_topic": f"{space}/commands"}
    camera = {"driver": "ros", "color_topic": f"{space}/image", "info_topic": f"{space}/info"}
    devices = {"arm": arm, "hand": {"driver": "sharpa", "sdk_path": "absent"}}
    lab = rig_file(tmp_path, "example-sharpa-iiwa", devices=devices, cameras=[camera])
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True, "bufsize": 1}
    pipes["env"] = ENVIRONMENT
    words = ["calibrate", "extrinsics", "--rig", lab, "--keep", tmp_path / "kept", "--json"]

    def move_to(index):
        print(index, file=scene.stdin)
        assert scene.stdout.readline() == "0\n"  # Publishers of commands.

    with subprocess.Popen([sys.executable, HERE / "publish_scene.py", space], **pipes) as scene:
        move_to(0)
        with subprocess.Popen([*COMMAND, *words], stderr=subprocess.PIPE, **pipes) as command:
            for index in range(8):
                move_to(index)
                print(file=command.stdin)
                for line in command.stderr:
                    if "Took sample" in line:
                        break
                    if "Refused" in line:  # A busy machine may drop or delay a message.
                        print(file=command.stdin)
            out, err = command.communicate("d\n", timeout=60)
    assert command.returncode == 0, err
    result = json.loads(out)
    assert gap(np.array(result["T_base_camera"]), arm_scene("eye_to_hand")[0])[0] < 0.001
    assert load_extrinsics(tmp_path / "kept/extrinsics.yaml").intrinsics == LENS
    assert Path(result["overlay"]).is_file()
