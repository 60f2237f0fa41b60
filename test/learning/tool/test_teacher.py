import numpy as np
import pytest

from eigendex_ros.geometry import transform_points
from eigendex_ros.learning.tool.arm import ARM, TABLE_TOP_M
from eigendex_ros.learning.tool.scenes import NO_DISTURBANCES, Disturbances, Scenes
from eigendex_ros.learning.tool.search import score_grasps
from eigendex_ros.learning.tool.teacher import Teacher
from eigendex_ros.policy.pipeline import Pipeline
from eigendex_ros.sim.world import World
from eigendex_ros.trials.task import load_task


def lift(contract, grasps, name, goal_shift_m=(0, 0, 0), first_aim_m=0.0, ticks=900):
    """The teacher goes for a task's first waypoint. Returns the world and its grasp count."""
    task, teacher, pipeline = load_task(name), Teacher(contract, [grasps]), Pipeline(contract)
    world = World(contract, task.tool, task.furniture)
    world.reset(contract.start_rad, task.draw_start_pose(np.random.default_rng(0)))
    goal = np.array([task.trajectory.goals[0]])
    goal[0, :3] += goal_shift_m
    grasps_made, carrying = 0, False
    for _ in range(ticks):
        q_rad, pose = world.q_rad[None], world.object_pose[None]
        pose[0, 2] += 0 if grasps_made else first_aim_m
        signals = pipeline.signals(q_rad, 0 * q_rad, pose, goal)
        advice = teacher.advise(signals, task.tool.boxes[-1].corners_m()[None])
        grasps_made += advice.carrying[0] and not carrying
        carrying = advice.carrying[0]
        world.step(pipeline.act(advice.action, q_rad)[1][0])
    return world, grasps_made, goal[0]


@pytest.mark.parametrize("name", ["hammering", "brushing"])
def test_each_grasp_lifts_its_tool_to_the_goal(contract, settings, name):
    world, grasps_made, goal = lift(contract, settings.grasps, name, ticks=650)
    assert grasps_made == 1
    np.testing.assert_allclose(world.object_pose[:3], goal[:3], atol=0.01)


def test_a_missed_grasp_is_tried_again(contract, settings):
    world, grasps_made, goal = lift(contract, settings.grasps, "brushing", first_aim_m=0.04)
    assert grasps_made == 2
    np.testing.assert_allclose(world.object_pose[:3], goal[:3], atol=0.01)


def test_a_goal_inside_the_table_is_not_forced(contract, settings):
    world, _, _ = lift(contract, settings.grasps, "wiping", goal_shift_m=(0, 0, -0.2), ticks=700)
    assert np.abs(world.data.qfrc_constraint[ARM]).max() < 10  # N m: about 12 N at the hand.


def test_the_target_of_a_blocked_arm_does_not_wind_up(contract, settings):
    teacher, pipeline = Teacher(contract, [settings.grasps]), Pipeline(contract)
    q_rad, pose = contract.start_rad[None], np.array([[0.1, -0.8, 0.54, 0, 1, 0, 0]])
    for _ in range(200):
        advice = teacher.advise(pipeline.signals(q_rad, 0 * q_rad, pose, pose), np.zeros((1, 8, 3)))
        _, target_rad = pipeline.act(advice.action, q_rad)
    assert 0.03 < np.abs(target_rad - q_rad)[:, ARM].max() < 0.06


def test_the_search_prefers_a_grasp_that_holds(contract, settings, tools):
    good = settings.grasps.low
    thumbless = good.closed.model_copy(update={"thumb_rad": good.opened.thumb_rad})
    grasps = [good, good.model_copy(update={"closed": thumbless})]
    scenes = Scenes(contract, 6, tools[:1], generated_share=0)
    scores = score_grasps(scenes, grasps, raised=False, rng=np.random.default_rng(0))
    assert scores[0] > max(0.5, 2 * scores[1])


def test_generated_tools_come_to_rest_on_the_table(contract, tools):
    scenes = Scenes(contract, 40, tools, generated_share=0.7)
    for row in range(40):
        scenes.reset(row, row, NO_DISTURBANCES, hurry=1)
    lowest_m = transform_points(scenes.tool_pose, scenes.head_m)[..., 2].min(1)
    assert np.mean(np.abs(lowest_m - TABLE_TOP_M) < 0.01) > 0.9
    assert len(np.unique(scenes.pipeline.grasp_box_m, axis=0)) > 20


def test_the_tracker_is_noisy_and_the_truth_is_not(contract, settings, tools):
    scenes, rng = Scenes(contract, 30, tools, 0), np.random.default_rng(0)
    for row in range(30):
        scenes.reset(row, row, Disturbances(missed_share=0), hurry=1)
    teacher, rest = Teacher(contract, [settings.grasps]), scenes.tool_pose.copy()
    for _ in range(4):
        advice = teacher.advise(scenes.signals(), scenes.head_m)
        scenes.step(advice.action, advice, rng)
    assert np.median(np.abs(scenes.tool_pose - rest)[:, :3]) < 1e-5
    assert 0.001 < np.std((scenes.signals().object_pose - scenes.tool_pose)[:, :3]) < 0.005
