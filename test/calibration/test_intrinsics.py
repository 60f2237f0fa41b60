import json

import cv2
import numpy as np
import pytest
from calibration_scene import LENS, lens_poses, photo_set

from eigendex_ros.errors import InputError
from eigendex_ros.perception.calibration.intrinsics import calibrate_lens
from eigendex_ros.perception.calibration.projection import project
from eigendex_ros.perception.calibration.sample_set import load_samples
from eigendex_ros.perception.calibration.targets import parse_target


def test_lens_is_recovered_and_a_warped_view_is_left_out(tmp_path):
    samples = photo_set(tmp_path, [*lens_poses(), lens_poses()[0]], camera=None)
    path = str(samples.samples[-1].image)
    rows, columns = np.indices((480, 640), np.float32)
    shaken = cv2.remap(cv2.imread(path), columns + 2 * np.sin(rows / 25), rows, cv2.INTER_LINEAR)
    cv2.imwrite(path, shaken)
    result = calibrate_lens(samples)
    lens = result.file.intrinsics
    assert result.left_out == [11]
    assert abs(lens.fx - LENS.fx) < 4 * result.file.quality.std_px["fx"] < 0.01 * LENS.fx
    rays = np.array([[x, y, 1] for x in (-0.45, 0, 0.45) for y in (-0.33, 0, 0.33)])
    np.testing.assert_allclose(*(project(k, np.eye(4), rays) for k in (lens, LENS)), atol=2)


@pytest.mark.parametrize(
    ("poses", "cause"),
    [
        (lens_poses()[:4], "4 usable views"),
        (lens_poses(tilt_deg=1), "degenerate"),
        (lens_poses(reach=0.1), "covered"),
    ],
)
def test_views_that_do_not_fix_the_lens_are_refused(tmp_path, poses, cause):
    with pytest.raises(InputError, match=cause):
        calibrate_lens(photo_set(tmp_path, poses, camera=None))


def test_images_of_two_sizes_and_broken_images_are_refused(tmp_path):
    photo_set(tmp_path, lens_poses()[:1])
    cv2.imwrite(str(tmp_path / "b.PNG"), np.zeros((720, 1280), np.uint8))
    with pytest.raises(InputError, match="1280x720, but the first image is 640x480"):
        calibrate_lens(load_samples(tmp_path))
    (tmp_path / "b.PNG").write_bytes(b"")
    with pytest.raises(InputError, match="not a readable image"):
        calibrate_lens(load_samples(tmp_path))


def test_real_chessboard_gives_the_published_focal_length(reference_data):
    folder = reference_data / "perception/chessboard"
    target = parse_target(str(folder / "reference.json"))
    result = calibrate_lens(load_samples(folder, {"target": target}))
    published = json.loads((folder / "reference.json").read_text())["published"]
    print(result.summary)
    assert result.file.intrinsics.fx == pytest.approx(published["fx"], rel=0.01)
    assert result.file.intrinsics.fy == pytest.approx(published["fy"], rel=0.01)
    assert result.file.quality.views == 13


def test_real_charuco_views_are_read_but_too_few(reference_data):
    target = parse_target("charuco:5x7:0.04:0.02:6x6_250")
    with pytest.raises(InputError, match="5 usable views"):
        calibrate_lens(load_samples(reference_data / "perception/charuco", {"target": target}))
