import numpy as np
import pytest

from eigendex_ros.geometry import quat_angle, quat_difference, quat_to_matrix
from eigendex_ros.learning.tool.goals import GoalSequence
from eigendex_ros.learning.tool.tools import height_to_clear_m
from eigendex_ros.trials.task import load_task
from eigendex_ros.trials.trajectory import load_trajectory

PAPER = {
    "hammering": "hammer/claw_hammer/swing_down",
    "wiping": "eraser/handle_eraser/wipe_smile",
    "scooping": "spatula/spoon_spatula/serve_plate",
    "brushing": "brush/red_brush/sweep_forward",
}


def demands(trajectory) -> np.ndarray:
    """Waypoints, path length, summed turning, and the largest turn from the start."""
    poses = np.array([trajectory.start_pose, *trajectory.goals])
    path_m = np.linalg.norm(np.diff(poses[:, :3], axis=0), axis=1).sum()
    turning_rad = quat_angle(quat_difference(poses[1:, 3:], poses[:-1, 3:])).sum()
    range_rad = quat_angle(quat_difference(poses[:, 3:], poses[0, 3:])).max()
    return np.array([len(trajectory.goals), path_m, turning_rad, range_rad])


@pytest.mark.parametrize("name", PAPER)
def test_our_waypoints_ask_at_least_as_much_as_the_papers(reference_data, name):
    theirs = load_trajectory(reference_data / f"simtoolreal/trajectories/{PAPER[name]}.json")
    assert (demands(load_task(name).trajectory) >= demands(theirs)).all()


@pytest.mark.parametrize("name", PAPER)
def test_our_waypoints_keep_the_tool_out_of_the_table(name):
    task = load_task(name)
    assert height_to_clear_m(np.array(task.trajectory.goals), task.tool.corners_m()).max() < 0.005


def test_generated_goals_lift_the_tool_and_then_fill_the_workspace():
    task = load_task("hammering")
    rest, corners_m = np.array(task.trajectory.start_pose), task.tool.corners_m()
    sequence = GoalSequence(np.random.default_rng(0), rest, corners_m)
    goals = np.array([sequence.next_goal() for _ in range(1500)])
    assert goals[0, 2] > rest[2] + 0.03
    assert (np.ptp(goals[:, :3], axis=0) > (0.4, 0.35, 0.25)).all()
    assert height_to_clear_m(goals, corners_m).max() <= 0.04
    handle, side, _ = quat_to_matrix(goals[:, 3:]).transpose(2, 0, 1)
    swung_up, tipped_down, turned = handle[:, 2].max(), -handle[:, 2].min(), -handle[:, 1].min()
    assert min(swung_up, tipped_down, turned, side[:, 2].max(), -side[:, 2].min()) > 0.9
