import numpy as np
import pytest
from calibration_scene import ARM, FLANGE, LENS, arm_scene, facing, photo_set, transform

from eigendex_ros.errors import InputError
from eigendex_ros.perception.calibration.files import Extrinsics
from eigendex_ros.perception.calibration.links import link_pose
from eigendex_ros.perception.calibration.overlay import draw_sheet
from eigendex_ros.perception.calibration.placed import calibrate_palm, measure_table
from eigendex_ros.perception.calibration.projection import project
from eigendex_ros.perception.calibration.targets import Tag
from eigendex_ros.perception.calibration.transforms import gap
from eigendex_ros.robot import load_robot

inv = np.linalg.inv
TAG = Tag(family="36h11", id=0, size_m=0.06)
ON_PALM = transform((0.0111, 0, -0.0475), (0, 90, 0))
SEEN = facing((0.02, -0.03, 0.35), (35, 10, 15))
ABOVE_TABLE = transform((0, -1.2, 1.05), (-145, 0, 0))
TABLE_TOP_M = 0.53


def test_tag_on_the_palm_gives_the_camera_pose_and_an_overlay(tmp_path):
    samples = photo_set(tmp_path, [SEEN] * 2, TAG, robot="allegro")
    result = calibrate_palm(samples, "base_link", ON_PALM)
    truth = link_pose(load_robot("allegro"), "base_link", {}) @ ON_PALM @ inv(SEEN)
    distance_m, angle_rad = gap(result.file.T_base_camera, truth)
    assert distance_m < 3 * result.file.quality.std_m < 0.01
    assert np.degrees(angle_rad) < 0.3

    sheet = draw_sheet(LENS, result.panels)
    assert sheet.shape == (480, 1280, 3)
    x, y = project(LENS, SEEN, np.array([[0.03, -0.03, 0]]))[0].round().astype(int)
    assert sheet[y, x].tolist() == [0, 0, 255]
    # The palm is 113 mm wide, and the tag lies on its middle.
    x, y = project(LENS, SEEN, np.array([[0, 0.0565, 0]]))[0].round().astype(int)
    assert (sheet[y - 1 : y + 2, x - 1 : x + 2, 0] < 60).any()


@pytest.mark.parametrize(
    ("poses", "link", "cause"),
    [
        ([SEEN, transform((0.02, 0, 0)) @ SEEN], None, "moved"),
        ([facing((0, 0, 1.1), (12, 0, 0))], None, "two different tilts|uncertain"),
        ([SEEN], "index_link_0", "moved by index_joint_0"),
    ],
)
def test_doubtful_palm_samples_are_refused(tmp_path, poses, link, cause):
    with pytest.raises(InputError, match=cause):
        calibrate_palm(photo_set(tmp_path, poses, TAG, robot="allegro"), link, ON_PALM)


def on_table(folder, heights_m):
    places = [transform((0.1 * i - 0.05, -0.8, z), (0, 0, 30 * i)) for i, z in enumerate(heights_m)]
    return photo_set(folder, inv(ABOVE_TABLE) @ np.array(places), serial="7")


def test_table_height_allows_for_the_plate(tmp_path):
    samples = on_table(tmp_path, [TABLE_TOP_M + 0.004] * 2)
    table = measure_table(samples, Extrinsics(T_base_camera=ABOVE_TABLE), 0.004).file
    assert table.table_top_m == pytest.approx(TABLE_TOP_M, abs=0.001)
    assert np.degrees(table.tilt_rad) < 0.2


def test_table_height_from_a_camera_on_the_arm(tmp_path):
    T_flange_camera, (q_rad,), _ = arm_scene("eye_in_hand", 1)
    T_base_camera = link_pose(load_robot(ARM), FLANGE, q_rad) @ T_flange_camera
    centre_m = T_base_camera[:3] @ [0, 0, 0.5, 1]
    samples = photo_set(
        tmp_path, [inv(T_base_camera) @ transform(centre_m)], extras=[{"q_rad": q_rad}]
    )
    mount = Extrinsics(robot=ARM, T_flange_camera=T_flange_camera, link=FLANGE)
    assert measure_table(samples, mount, 0).file.table_top_m == pytest.approx(centre_m[2], abs=1e-3)


@pytest.mark.parametrize(
    ("lift_m", "mount", "cause"),
    [
        (0, {"T_base_camera": ABOVE_TABLE @ transform(rotvec_deg=(5, 0, 0))}, "camera has moved"),
        (0, {"T_base_camera": ABOVE_TABLE, "serial": "8"}, "for camera 8"),
        (0.03, {"T_base_camera": ABOVE_TABLE}, "heights run from"),
    ],
)
def test_table_that_contradicts_the_calibration_is_refused(tmp_path, lift_m, mount, cause):
    samples = on_table(tmp_path, [TABLE_TOP_M, TABLE_TOP_M + lift_m])
    with pytest.raises(InputError, match=cause):
        measure_table(samples, Extrinsics(**mount), 0)
