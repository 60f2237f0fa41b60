import cv2
import numpy as np
import pytest
from calibration_scene import BOARD, LENS, facing, photograph

from eigendex_ros.config import ASSETS
from eigendex_ros.errors import InputError
from eigendex_ros.perception.calibration.printing import target_svg
from eigendex_ros.perception.calibration.projection import locate
from eigendex_ros.perception.calibration.targets import (
    Charuco,
    Tag,
    check_oriented,
    describe_target,
    parse_target,
)
from eigendex_ros.perception.calibration.transforms import gap

SPECS = ["charuco:7x5:0.035:0.0245:5x5_100", "chessboard:9x6:0.025", "tag:36h11:10:0.1"]


@pytest.mark.parametrize("spec", SPECS)
@pytest.mark.parametrize("roll_deg", [0, 90, 180, 265])
def test_printed_target_is_found_at_its_true_pose_whichever_way_up(spec, roll_deg):
    target = parse_target(spec)
    T = facing((0.03, -0.01, 0.5), (25, -15, 0)) @ facing((0, 0, 0), (0, 0, roll_deg))
    T = T @ facing((0, 0, 0))
    seen = locate(LENS, target.find(photograph(T, target)))
    distance_m, angle_rad = gap(seen.T_camera_target, T)
    assert distance_m < 0.0005
    assert np.degrees(angle_rad) < 0.2
    assert describe_target(target) == spec


def test_half_hidden_charuco_board_still_gives_its_pose():
    T = facing((0.2, 0, 0.45), (0, 20, 0))
    corners = BOARD.find(photograph(T))
    assert len(corners.pixels) < 24
    assert gap(locate(LENS, corners).T_camera_target, T)[0] < 0.001


@pytest.mark.parametrize("legacy", [False, True])
def test_charuco_boards_of_old_and_new_opencv_are_both_read(legacy):
    dictionary = cv2.aruco.getPredefinedDictionary(cv2.aruco.DICT_5X5_100)
    board = cv2.aruco.CharucoBoard((5, 4), 0.035, 0.0245, dictionary)
    board.setLegacyPattern(legacy)
    corners = Charuco(squares=(5, 4)).find(board.generateImage((440, 360), marginSize=20))
    expected = corners.points_m[:, :2] * [1, -1] * 80 / 0.035 + [219.5, 179.5]
    assert len(expected) == 12
    np.testing.assert_allclose(corners.pixels, expected, atol=0.1)


@pytest.mark.parametrize("spec", SPECS)
def test_another_pattern_is_not_taken_for_the_target(spec):
    other = Tag(family="36h11", id=3, size_m=0.1)
    assert parse_target(spec).find(photograph(facing((0, 0, 0.5)), other)) is None


def test_two_copies_of_a_tag_give_no_pose():
    tag = Tag(family="tag36h11", id=3, size_m=0.1)
    twice = np.hstack([photograph(facing((0, 0, 0.5)), tag)] * 2)
    assert (len(tag.find_all(twice)), tag.find(twice)) == (2, None)


@pytest.mark.parametrize(
    ("spec", "cause"),
    [
        ("chessboard:9x6:25", "square_m: should be less than or equal to 0.5"),
        ("chessboard:9x6", "expected chessboard:INNER_CORNERS:SQUARE_M"),
        ("chessboard:8x6:0.025", "half a turn"),
        ("chesboard", "did you mean chessboard"),
        ("tag:36h12:1:0.05", "unknown tag family"),
        ("tag:4x4_50:50:0.05", "has 50 tags"),
        ("charuco:7x5:0.02:0.03:4x4_50", "expected less than 0.02"),
        ("charuco:20x20:0.02:0.01:4x4_50", "needs 200 markers"),
    ],
)
def test_bad_targets_are_refused(spec, cause):
    with pytest.raises(InputError, match=cause):
        check_oriented(parse_target(spec))


def test_shipped_board_is_the_default_target():
    assert (ASSETS / "calibration/charuco-board.svg").read_text() == target_svg(BOARD)


@pytest.mark.parametrize(
    ("name", "family"),
    [
        ("visp_36h11.png", "APRILTAG_36h11"),
        ("33369213973_9d9bb4cc96_c.jpg", "APRILTAG_36h11"),
        ("34085369442_304b6bafd9_c.jpg", "APRILTAG_36h11"),
        ("aprilcube_on_printer.png", "4X4_100"),
    ],
)
def test_real_photos_give_every_tag_that_plain_opencv_finds(reference_data, name, family):
    gray = cv2.imread(str(reference_data / "perception/tags" / name), cv2.IMREAD_GRAYSCALE)
    dictionary = cv2.aruco.getPredefinedDictionary(getattr(cv2.aruco, f"DICT_{family}"))
    quads, ids, _ = cv2.aruco.ArucoDetector(dictionary).detectMarkers(gray)
    ours = {i: Tag(family=family, id=i, size_m=0.05).find_all(gray) for i in set(ids.flat)}
    print(f"{name}: {len(quads)} tags")
    assert sum(map(len, ours.values())) == len(quads) > 0
    for quad, i in zip(quads, ids.flat, strict=True):
        assert min(np.abs(found.pixels - quad).max() for found in ours[i]) < 4


def test_real_tag_corners_match_another_detector(reference_data):
    folder = reference_data / "perception/tags"
    gray = cv2.imread(str(folder / "visp_36h11.png"), cv2.IMREAD_GRAYSCALE)
    for block in (folder / "visp_36h11_corners.txt").read_text().split("36h11_id:_")[1:]:
        number, *values = block.split()
        ours = Tag(family="36h11", id=number, size_m=0.053).find(gray).pixels
        # These are rows and columns, in AprilTag's order, counted from a pixel's corner.
        theirs = np.array(values, dtype=float).reshape(4, 2)[[1, 0, 3, 2], ::-1] - 0.5
        assert np.abs(ours - theirs).max() < 1
