"""The guided mode, with a scripted operator in front of rendered boards."""

import cv2
import numpy as np
import pytest
from calibration_scene import ARM, BOARD, FLANGE, LENS, arm_scene, facing, photograph, transform

from eigendex_ros.errors import InputError
from eigendex_ros.perception.calibration import guided
from eigendex_ros.perception.calibration.extrinsics import calibrate_extrinsics
from eigendex_ros.perception.calibration.guided import Feeds, Session
from eigendex_ros.perception.calibration.joints import Posture, calibrate_joints, load_postures
from eigendex_ros.perception.calibration.sample_set import Sample, SampleSet, load_samples
from eigendex_ros.perception.calibration.transforms import gap
from eigendex_ros.perception.camera import Frame
from eigendex_ros.robot import load_robot
from eigendex_ros.samples import JointSample

TRUTH, POSTURES, SEEN = arm_scene("eye_to_hand", 8)
HEADER = SampleSet(
    setup="eye_to_hand", robot=ARM, link=FLANGE, serial="42", camera=LENS, target=BOARD, samples=()
)
LEAST_RAD = np.radians(3)


class Lab:
    """Plays the operator and the devices. Each step sets the scene, then types its `line`."""

    def __init__(self, steps):
        self.steps, self.said, self.now_ns = iter(steps), [], 0
        self.feeds = Feeds(self.frame, self.joints)

    def say(self, text):
        self.said.append(text)

    def ask(self, prompt):
        self.step = next(self.steps, None)
        return self.step and self.step.get("line", "\n")

    def frame(self):
        self.now_ns += 600_000_000
        self.step["seen"] = transform((self.step.get("drift_m", 0), 0, 0)) @ self.step["seen"]
        rgb = cv2.cvtColor(photograph(self.step["seen"]), cv2.COLOR_GRAY2RGB)
        return Frame(0 if self.step.get("frozen") else self.now_ns, rgb)

    def joints(self):
        self.now_ns += 600_000_000
        q_rad = np.array(list(self.step["q_rad"].values()))
        q_rad += self.step.get("speed_rad_s", 0) * self.now_ns / 1e9
        return JointSample(self.now_ns, tuple(self.step["q_rad"]), q_rad, 0 * q_rad)


def pose(index, **changes):
    return {"seen": SEEN[index], "q_rad": POSTURES[index]} | changes


def test_session_survives_undo_and_an_early_solve_and_can_be_solved_again(tmp_path):
    steps = [*map(pose, range(3)), pose(3, q_rad=POSTURES[4]), {"line": "u\n"}, {"line": "d\n"}]
    lab = Lab([*steps, *map(pose, range(3, 8)), {"line": "D\n"}])
    session = Session(lab.feeds, lab, HEADER, tmp_path / "samples")
    file = session.collect_views(calibrate_extrinsics, "").file
    assert "Refused: 3 usable samples, expected at least 5" in lab.said
    assert (file.serial, file.robot, file.intrinsics) == ("42", ARM, LENS)
    distance_m, angle_rad = gap(file.T_base_camera, TRUTH)
    assert distance_m < 0.001
    assert np.degrees(angle_rad) < 0.1

    moved = (tmp_path / "samples").rename(tmp_path / "elsewhere")
    again = calibrate_extrinsics(load_samples(moved)).file
    np.testing.assert_array_equal(again.T_base_camera, file.T_base_camera)
    with pytest.raises(InputError, match="new or empty"):
        Session(lab.feeds, lab, HEADER, moved)


@pytest.mark.parametrize(
    ("step", "cause"),
    [
        (pose(1, seen=facing((5, 0, 1))), "does not see charuco"),
        (pose(1, drift_m=0.004), "target is moving"),
        (pose(1, speed_rad_s=0.01), "is moving"),
        (pose(1, seen=SEEN[0]), "image is the same as in sample 1"),
        (pose(1, q_rad=POSTURES[0]), "joints are the same as in sample 1"),
        (pose(1, frozen=True), "no new image"),
    ],
)
def test_bad_sample_is_refused_and_the_good_ones_are_kept(tmp_path, monkeypatch, step, cause):
    def impatient(steps):
        for each in steps:
            if each.get("frozen"):
                monkeypatch.setattr(guided, "SILENCE_S", 0.05)
            yield each

    lab = Lab(impatient([pose(0), step]))
    with pytest.raises(InputError, match="1 usable samples"):
        Session(lab.feeds, lab, HEADER, tmp_path).collect_views(calibrate_extrinsics, "")
    assert cause in lab.said[-1]
    assert sorted(path.name for path in tmp_path.iterdir()) == ["001.png", "set.json"]


def test_flat_hand_finds_a_large_offset_and_ignores_the_operators_error(tmp_path):
    robot, rng = load_robot("allegro"), np.random.default_rng(0)
    true_rad = np.where(np.array(robot.joint_names) == "thumb_joint_1", 1.5, 0.0)
    held = true_rad + np.radians(1) * rng.standard_normal((3, 16))
    steps = [{"q_rad": dict(zip(robot.joint_names, q, strict=True))} for q in held]
    lab = Lab([steps[0] | {"speed_rad_s": 0.2}, *steps])
    session = Session(Feeds(joints=lab.joints), lab, SampleSet(samples=()), tmp_path)
    result = session.collect_postures(
        lambda samples: calibrate_joints(samples, LEAST_RAD),
        load_postures(None, robot, robot.joint_names),
    )
    offsets_rad = result.file.ordered(robot.joint_names)
    np.testing.assert_allclose(offsets_rad, true_rad, atol=0.03)
    assert np.count_nonzero(offsets_rad) == 1
    assert result.summary.endswith("not calibrated: thumb_joint_0")


def test_second_posture_reveals_a_reversed_joint():
    postures = [Posture(instruction="", q_rad={"a": q, "b": q}) for q in (0, 1)] * 2
    samples = [
        Sample(q_rad={"a": p.q_rad["a"] + 0.2, "b": -p.q_rad["b"]}, reference_rad=p.q_rad)
        for p in postures
    ]
    with pytest.raises(InputError, match=r"offset of b varies.*direction or scale"):
        calibrate_joints(SampleSet(samples=samples), LEAST_RAD)
