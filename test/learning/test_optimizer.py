import json

import numpy as np
import pytest
import yaml
from typer.testing import CliRunner

from eigendex_ros.cli.main import build_app
from eigendex_ros.config import find, load
from eigendex_ros.errors import InputError
from eigendex_ros.learning.comparison import paired_summary
from eigendex_ros.learning.noise import PriorSource
from eigendex_ros.learning.optimizer.problem import Problem
from eigendex_ros.learning.optimizer.run import optimize, write_results
from eigendex_ros.learning.optimizer.search import KnotNoise, elite_weights, solve
from eigendex_ros.learning.optimizer.settings import GraspTask, OptimizerSettings, Search
from eigendex_ros.learning.prior.fit import fit_prior
from eigendex_ros.learning.prior.hand import load_hand

HAND, PRIOR = load_hand("allegro"), PriorSource(folder="allegro")
ROWS, SPECTRUM = PRIOR.directions(HAND.joint_names)
TINY = {
    "hands": [{"hand": "leap", "prior": {"folder": "leap"}}],
    "tasks": {"nudge": {"size_m": [0.05] * 3, "reach_s": 0.1, "keyframes": [{"time_s": 0.25}]}},
    "search": {"samples": 4, "iterations": 2, "horizon_s": 0.2, "execute_s": 0.1},
}


def draw(kind, iteration=0, **search):
    return KnotNoise(Search(samples=8000, **search), kind, ROWS, SPECTRUM, [0]).draw(iteration)


@pytest.mark.parametrize(
    ("kind", "in_prior"),
    [
        ("joint_space", 7 / 16),
        ("eigen_only", 1),
        ("eigendexplore", 23 / 32),
        ("random_basis", 7 / 16),
    ],
)
def test_every_noise_has_the_same_variance_and_schedule(kind, in_prior):
    noise = draw(kind, iteration=8)
    fingers = noise[..., 6:]
    np.testing.assert_allclose(
        fingers.std(axis=(0, 2)), 0.1 * 0.1 * np.array([2, 8**0.5, 4]), rtol=0.03
    )
    assert np.square(fingers @ ROWS.T).sum() / np.square(fingers).sum() == pytest.approx(
        in_prior, abs=0.12
    )
    np.testing.assert_array_equal(noise[..., :6], draw("joint_space", iteration=8)[..., :6])
    assert not noise[0].any()


def test_the_releases_eigen_noise_does_not_decay():
    last_knot = draw("eigendexplore", iteration=15, added_eigen_rms_rad=0.235)[:, -1, 6:]
    assert last_knot.std() == pytest.approx(0.235, rel=0.03)


def test_only_the_elite_count_and_an_unstable_sample_never_does():
    costs = np.r_[np.nan, np.linspace(1, 0, 19)]
    weights = elite_weights(costs, Search())
    assert np.flatnonzero(weights).tolist() == [18, 19]
    assert weights[19] / weights[18] == pytest.approx(np.exp((1 / 18) / (1 / 36 + 0.01)))
    assert weights.sum() == pytest.approx(1)


def test_the_search_finds_a_grasp_that_the_reference_lacks():
    task = GraspTask(
        size_m=(0.06, 0.12, 0.06),
        mass_kg=0.03,
        reach_s=0.1,
        keyframes=[{"time_s": 0.25}, {"time_s": 0.8, "shift_m": (0, 0, 0.6)}],
    )
    problem = Problem(HAND, PRIOR.read().mean_rad, task)
    search = Search(samples=64, iterations=4, horizon_s=0.8, execute_s=0.4)
    solution = solve(problem, search, KnotNoise(search, "eigendexplore", ROWS, SPECTRUM, [0]))
    _, (open_cost,) = problem.simulate(problem.start, 0, problem.reference_controls(0, 80)[None])
    assert solution.cost < 0.8 * open_cost
    assert problem.worlds.object_pose(solution.states)[-1, 2] > 0.2


@pytest.mark.parametrize("name", ["sharpa", "allegro", "leap"])
def test_the_reference_brings_the_hand_down_without_touching_the_box(name):
    task = load(OptimizerSettings, find("training", "grasp-study")).tasks["carry"]
    problem = Problem(load_hand(name), PriorSource(folder=name).read().mean_rad, task)
    controls = problem.reference_controls(0, 60)
    reached_rad = problem.worlds.q_rad(problem.simulate(problem.start, 0, controls[None])[0][0, -1])
    np.testing.assert_allclose(reached_rad, controls[-1], atol=2e-3)


def test_the_summary_of_an_interrupted_run_has_only_whole_pairs(tmp_path):
    cases = [(0, "joint_space", 1.0), (0, "eigen_only", 3.0), (1, "joint_space", 9.0)]
    runs = [
        {"hand": "h", "task": "t", "seed": seed, "noise": kind, "cost": c}
        for seed, kind, c in cases
    ]
    result = write_results(runs, ["joint_space", "eigen_only"], tmp_path)
    assert result["summary"]["h"]["eigen_only"]["difference"] == 2
    assert len(result["runs"]) == 3


def test_the_command_runs_a_urdf_hand_with_its_own_prior(gripper_urdf, postures_file, tmp_path):
    finger_map, config, out = tmp_path / "map.yaml", tmp_path / "tiny.yaml", tmp_path / "out"
    fit_prior(postures_file, load_hand(finger_map), tmp_path / "prior")
    config.write_text(
        yaml.safe_dump(TINY | {"noises": ["joint_space", "eigendexplore"], "seeds": [1, 2]})
    )
    command = [
        "optimize",
        config,
        "-o",
        out,
        "--hand",
        finger_map,
        "--prior",
        tmp_path / "prior",
        "--json",
    ]
    result = json.loads(
        CliRunner().invoke(build_app(), [*map(str, command), "--threads", "2"]).stdout
    )
    assert len(result["runs"]) == 4
    assert result["summary"]["map"]["eigendexplore"]["n"] == 2
    with np.load(out / result["runs"][0]["file"]) as file:
        assert file["q_target_rad"].shape == (25, 3)
    assert (out / "costs.png").exists()
    with pytest.raises(InputError, match="new or empty folder"):
        optimize(config, out)


def test_another_hands_prior_is_refused(tmp_path):
    config = tmp_path / "tiny.yaml"
    config.write_text(
        yaml.safe_dump(TINY | {"hands": [{"hand": "leap", "prior": {"folder": "sharpa"}}]})
    )
    with pytest.raises(InputError, match="is for another hand"):
        optimize(config, tmp_path / "out")


def test_shipped_configs_load_and_default_to_the_papers_search():
    plain, study = (load(OptimizerSettings, find("training", n)) for n in ("grasp", "grasp-study"))
    assert (plain.search.samples, plain.search.iterations, plain.search.knots) == (1024, 16, 3)
    assert len(study.noises) == 4


def test_differences_are_paired():
    base = np.array([1.0, 5.0, 9.0])
    summary = paired_summary({"joint_space": base, "eigendexplore": base - [0.1, 0.2, 0.3]})
    half = 4.302653 * 0.1 / 3**0.5
    assert summary["eigendexplore"]["difference_interval"] == pytest.approx(
        [-0.2 - half, -0.2 + half], abs=1e-6
    )
