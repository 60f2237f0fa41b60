import json

import numpy as np
import pytest
import safetensors.numpy
import yaml
from scipy.spatial.transform import Rotation
from typer.testing import CliRunner

from eigendex_ros.cli.main import build_app
from eigendex_ros.errors import InputError
from eigendex_ros.learning.noise import SHIPPED_PRIORS, PriorSource, shipped_priors
from eigendex_ros.learning.prior.fit import fit_pca, fit_prior
from eigendex_ros.learning.prior.hand import load_hand
from eigendex_ros.learning.prior.postures import load_postures
from eigendex_ros.learning.prior.retarget import retarget
from eigendex_ros.policy.prior_file import read_prior


def keypoints_of(hand, q_rad):
    """The robot's own points, as a human posture in the palm frame."""
    keypoints = np.zeros((len(q_rad), 21, 3))
    axes = hand.palm_axes()
    for row, q in zip(keypoints, q_rad, strict=True):
        for finger, points_m in zip(hand.fingers, hand.finger_points_m(q), strict=True):
            row[[point.keypoint for point in finger]] = points_m @ axes.T
    return keypoints


@pytest.mark.parametrize("name", ["sharpa", "allegro", "leap"])
def test_retargeting_finds_a_hands_own_postures_at_any_scale(name):
    hand = load_hand(name)
    lower_rad, upper_rad = hand.limits_rad.T
    q_rad = lower_rad + (upper_rad - lower_rad) * np.random.default_rng(0).uniform(
        0.3, 0.6, (20, len(lower_rad))
    )
    wanted = keypoints_of(hand, q_rad)
    result = retarget(hand, 0.6 * wanted)
    assert result.error_rad.max() < 0.02
    assert np.abs(keypoints_of(hand, result.q_rad) - wanted).max() < 0.004


def test_mimic_joints_follow_their_leader(gripper_urdf):
    hand = load_hand(gripper_urdf, gripper_urdf.with_name("map.yaml"))
    assert hand.joint_names == ("thumb_1", "index_1", "middle_1")
    q_rad = np.array([[0.2, 0.7, 1.1]])
    assert hand.posed(q_rad[0]).joint("index_2").qpos == pytest.approx(0.8 * 0.7 + 0.1)
    np.testing.assert_allclose(retarget(hand, keypoints_of(hand, q_rad)).q_rad, q_rad, atol=0.01)


def test_side_unit_place_and_incomplete_rows_change_nothing(
    human_keypoints, postures_file, tmp_path
):
    is_right = np.arange(len(human_keypoints)) % 2 == 0
    mixed = np.where(is_right[:, None, None], human_keypoints, human_keypoints * [1, -1, 1])
    mixed_mm = 1000 * mixed @ Rotation.random(len(mixed), 0).as_matrix() + [5, 600, -70]
    broken = np.stack([np.zeros((21, 3)), mixed_mm[0]])
    broken[1, 7, 0] = np.nan
    keypoints = np.vstack([broken, mixed_mm]).reshape(-1, 63)
    np.savez(tmp_path / "mixed.npz", Keypoints=keypoints, is_right=[1, 1, *is_right])
    postures = load_postures(tmp_path / "mixed.npz")
    assert postures.skipped == 2
    np.testing.assert_allclose(
        postures.keypoints, load_postures(postures_file).keypoints, atol=1e-4
    )


@pytest.mark.parametrize(
    ("change", "side", "cause"),
    [
        (lambda k: k[:, :20], "right", r"shape \(200, 20, 3\)"),
        (lambda k: k.transpose(0, 2, 1), "right", r"shape \(200, 3, 21\)"),
        (lambda k: k.transpose(0, 2, 1).reshape(-1, 63), "right", "MediaPipe's order"),
        (lambda k: k[:, np.r_[0, 5:21, 1:5]], "right", "MediaPipe's order"),
        (lambda k: k * np.nan, "right", "none of its 200 postures"),
        (lambda k: k[:0], "right", "none of its 0 postures"),
        (lambda k: k.astype(object), "right", "plain arrays"),
        (lambda k: k[:5], "right", "5 usable postures"),
        (lambda k: k[[0] * 50], "right", "all postures are alike"),
        (lambda k: k, "left", "bend backwards"),
        (lambda k: k, None, "give --side"),
    ],
)
def test_bad_postures_are_refused_with_the_cause(human_keypoints, tmp_path, change, side, cause):
    np.save(tmp_path / "bad.npy", change(human_keypoints))
    with pytest.raises(InputError, match=cause):
        fit_prior(tmp_path / "bad.npy", load_hand("allegro"), tmp_path / "out", side=side)
    assert not (tmp_path / "out").exists()


def test_bad_hands_are_refused_with_the_cause(gripper_urdf):
    with pytest.raises(InputError, match="give its URDF"):
        load_hand("wuji")
    with pytest.raises(InputError, match="matches 0 links"):
        load_hand(gripper_urdf, "wuji")
    gripper_urdf.write_text(gripper_urdf.read_text().replace('"0.8"', '"-0.8"'))
    with pytest.raises(InputError, match=r"puts thumb_2 at .* rad, outside its limits"):
        load_hand(gripper_urdf.with_name("map.yaml"))
    gripper_urdf.write_text(gripper_urdf.read_text().replace("thumb_tip", "nail"))
    with pytest.raises(InputError, match="no shipped finger map fits"):
        load_hand(gripper_urdf)
    gripper_urdf.write_text("<robot>")
    with pytest.raises(InputError, match="expected a URDF"):
        load_hand(gripper_urdf)


def test_pca_recovers_a_known_covariance():
    axes, std_rad = Rotation.random(1, 3).as_matrix()[0], np.array([0.9, 0.4, 0.05])
    q_rad = 0.5 + (np.random.default_rng(0).normal(size=(20_000, 3)) * std_rad) @ axes
    prior = fit_pca(("a", "b", "c"), q_rad)
    np.testing.assert_allclose(np.abs(prior.components @ axes.T), np.eye(3), atol=0.02)
    np.testing.assert_allclose(prior.std_rad, std_rad, rtol=0.02)
    np.testing.assert_allclose(prior.high_rad, 2.326 * std_rad, rtol=0.05)
    assert (prior.rank(0.8), prior.rank(), prior.rank(1.0)) == (1, 2, 3)


def test_the_command_writes_the_releases_format_once(postures_file, tmp_path):
    out = tmp_path / "prior"
    command = [
        "prior",
        "fit",
        str(postures_file),
        "--hand",
        "leap",
        "-o",
        str(out),
        "-k",
        "3",
        "--json",
    ]
    result = json.loads(CliRunner().invoke(build_app(), command).stdout)
    assert (result["k"], read_prior(out).rank()) == (3, 3)
    assert result["explained_variance"] > 0.9
    assert (out / "components.png").read_bytes().startswith(b"\x89PNG")
    tensors = safetensors.numpy.load_file(out / "pca.safetensors")
    assert len(tensors) == 6
    np.testing.assert_allclose(
        tensors["components"] @ tensors["components"].T, np.eye(16), atol=2e-5
    )
    manifest = yaml.safe_load((out / "manifest.yaml").read_text())
    assert manifest["deployment_layouts"][0]["joint_names"] == result["joint_names"]
    curling = [
        i for i, name in enumerate(result["joint_names"]) if name.endswith(("mcp", "pip", "dip"))
    ]
    assert (tensors["components"][0, curling[:9]] > 0.2).all()
    assert "expected a new or empty folder" in str(
        CliRunner().invoke(build_app(), command).exception
    )


def test_a_prior_is_matched_by_name_and_refused_for_another_hand():
    names = load_hand("allegro").joint_names
    rows, _ = PriorSource(folder="allegro").directions(names)
    shuffled, _ = PriorSource(folder="allegro").directions(("arm", *names[::-1]))
    np.testing.assert_array_equal(shuffled, np.pad(rows[:, ::-1], ((0, 0), (1, 0))))
    with pytest.raises(InputError, match="is for another hand: it has joint if_mcp"):
        PriorSource(folder="leap").directions(names)


def test_shipped_priors_are_what_the_reference_postures_give(reference_data):
    keypoints = load_postures(reference_data / "human-hands/keypoints21.npz").keypoints
    assert shipped_priors() == ["allegro", "leap", "sharpa"]
    for name in shipped_priors():
        hand, shipped = load_hand(name), read_prior(SHIPPED_PRIORS / name)
        fitted = fit_pca(hand.joint_names, retarget(hand, keypoints).q_rad)
        np.testing.assert_allclose(shipped.mean_rad, fitted.mean_rad, atol=2e-3)
        np.testing.assert_allclose(shipped.std_rad, fitted.std_rad, atol=2e-3)


def test_sharpa_prior_holds_the_authors_directions(reference_data):
    theirs = json.loads((reference_data / "priors/sharpa_page_pca3.json").read_text())
    held = np.square(theirs["components"] @ read_prior(SHIPPED_PRIORS / "sharpa").components[:9].T)
    assert (held.sum(axis=1) >= [0.90, 0.85, 0.55]).all()


@pytest.mark.parametrize("name", ["xhand", "wuji", "schunk", "inspire"])
def test_the_papers_other_hands_fit_and_both_sides_alike(reference_data, name):
    keypoints = load_postures(reference_data / "human-hands/keypoints21.npz").keypoints[::10]
    release = json.loads((reference_data / "priors/release_hands.json").read_text())["hands"][name]
    hand = load_hand(reference_data / f"hands/{name}_right.urdf")
    assert sorted(hand.joint_names) == sorted(release["joint_names"])
    right = retarget(hand, keypoints)
    assert right.error_rad.mean() < 0.35
    if name != "schunk":  # Its left file's mimic joints contradict their limits.
        left = retarget(load_hand(reference_data / f"hands/{name}_left.urdf"), keypoints)
        np.testing.assert_allclose(left.q_rad.std(axis=0), right.q_rad.std(axis=0), atol=0.05)
