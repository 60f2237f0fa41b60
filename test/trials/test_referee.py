import numpy as np
import pytest

from eigendex_ros.geometry import perturb_pose
from eigendex_ros.samples import PoseSample
from eigendex_ros.trials.referee import make_referee
from eigendex_ros.trials.task import ToolRules, load_task
from eigendex_ros.trials.trajectory import load_trajectory

HAMMERING = load_task("hammering")
GOALS = np.array(HAMMERING.trajectory.goals)
ON_THE_TABLE = PoseSample(0, np.array(HAMMERING.trajectory.start_pose))


@pytest.mark.parametrize("setting", range(3))
def test_goal_indices_match_upstream(reference_data, setting):
    golden = np.load(reference_data / "simtoolreal/golden.npz")
    threshold_m, steps = golden["goal_settings"][setting]
    path = reference_data / f"simtoolreal/trajectories/{golden['goal_trajectory']}.json"
    rules = ToolRules(tolerance_m=1.5 * threshold_m, success_steps=int(steps))
    task = HAMMERING.model_copy(update={"trajectory": load_trajectory(path), "rules": rules})
    referee = make_referee(task, 0)
    expected = zip(golden["goal_index"][setting], golden["goal_distance"][setting], strict=True)
    for pose, (index, distance_m) in zip(golden["goal_object_poses_robot"], expected, strict=True):
        running = referee.outcome is None
        referee.update(0, PoseSample(0, pose))
        assert referee.reached == index
        assert not running or referee.error == pytest.approx(distance_m, abs=1e-5)


def test_following_every_waypoint_completes_the_task():
    referee = make_referee(HAMMERING, 0)
    for count, goal in enumerate(GOALS, 1):
        referee.update(count, PoseSample(0, goal))
        assert referee.reached == count
    assert referee.outcome == "completed"


def test_a_predicted_pose_neither_scores_nor_drops():
    referee = make_referee(HAMMERING, 0)
    referee.update(1, PoseSample(0, GOALS[0], measured=False))
    referee.update(2, PoseSample(0, perturb_pose(GOALS[0], (0, 0, -1), (0, 0, 0)), measured=False))
    assert (referee.reached, referee.outcome) == (0, None)


def test_a_tool_is_stuck_60_s_after_its_last_waypoint():
    referee = make_referee(HAMMERING, 0)
    referee.update(50, PoseSample(0, GOALS[0]))
    referee.update(110, ON_THE_TABLE)
    assert referee.outcome is None
    referee.update(110.1, ON_THE_TABLE)
    assert (referee.reached, referee.outcome) == (1, "stuck")


def test_a_tool_on_the_floor_is_dropped():
    referee = make_referee(HAMMERING, 0)
    referee.update(1, PoseSample(0, np.array([0, -0.8, 0.05, 0, 0, 0, 1])))
    assert referee.outcome == "dropped"


@pytest.mark.parametrize("name", ["cube-allegro", "cube-leap"])
def test_cube_goals_count_within_the_tolerance_until_a_drop(name):
    referee = make_referee(load_task(name), 3)
    for turn_rad, reached in ((0.41, 0), (0.39, 1), (0.39, 2)):
        pose = perturb_pose(referee.goal_pose, (0, 0, 0), (turn_rad, 0, 0))
        referee.update(1, PoseSample(0, pose * [1, 1, 1, -1, -1, -1, -1]))
        assert referee.reached == reached
    referee.update(2, PoseSample(0, perturb_pose(referee.goal_pose, (0, 0, -0.3), (0, 0, 0))))
    assert (referee.reached, referee.outcome) == (2, "dropped")


@pytest.mark.parametrize(
    ("success_s", "end_s", "outcome"),
    [(10, 90, None), (10, 90.1, "stuck"), (100, 120, "time_limit")],
)
def test_a_cube_trial_ends_on_time(success_s, end_s, outcome):
    referee = make_referee(load_task("cube-leap"), 0)
    held = PoseSample(0, referee.goal_pose)
    referee.update(success_s, held)
    referee.update(end_s, held)
    assert referee.outcome == outcome
