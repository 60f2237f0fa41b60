import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from eigendex_ros.geometry import perturb_pose
from eigendex_ros.learning.envs.cube import CubeEnv
from eigendex_ros.learning.envs.reference import ReferenceEnv, add_auc, add_m
from eigendex_ros.learning.envs.settings import Disturbances, EnvSettings
from eigendex_ros.learning.envs.tool import ToolEnv
from eigendex_ros.learning.envs.tracker import Tracker
from eigendex_ros.policy.contract import load_contract
from eigendex_ros.policy.pipeline import Pipeline
from eigendex_ros.sim.world import World
from eigendex_ros.trials.task import load_task

CUBE, TOOL = load_contract("eigendex-allegro"), load_contract("eigendexplore-sharpa")


def make(kind, contract=None, **settings):
    default, task = (CUBE, "cube-allegro") if kind is CubeEnv else (TOOL, "hammering")
    settings = EnvSettings(**{"envs": 2} | settings)
    return kind(contract or default, load_task(task), settings, np.random.default_rng(0))


def still(env):
    return np.zeros((env.size, env.pipeline.action_rule.size))


def place(env, pose):
    env.state = env.worlds.at_rest(env.worlds.q_rad(env.state), pose)


def test_training_moves_like_a_trial_in_any_joint_order():
    contract = CUBE.model_copy(update={"joints": dict(reversed(CUBE.joints.items()))})
    env = make(CubeEnv, contract, envs=1)
    world = World(contract, env.task.body, ())
    world.data.qpos[:] = env.state[0, 1 : 1 + world.model.nq]
    for action in np.random.default_rng(0).normal(0, 0.3, (3, 1, 16)):
        env.step(action)
        world.step(env.pipeline.previous_target_rad[0])
    np.testing.assert_allclose(env.q_rad[0], world.q_rad, atol=5e-3)
    np.testing.assert_allclose(env.object_pose[0], world.object_pose, atol=5e-3)
    np.testing.assert_allclose(env.actor_input, env.critic_input[:, :79], atol=1e-5)


def test_a_success_pays_and_draws_a_goal_as_the_tolerance_tightens():
    env = make(CubeEnv, tolerance=(0.4, 0.1))
    for _ in range(10):
        env.step(still(env))
    env.statistics()
    for fraction, expected in ((0, 1), (1, 0)):
        env.stage_fraction = fraction
        env.goal_pose[:] = perturb_pose(env.object_pose, (0, 0, 0), (0.25, 0, 0))
        goal_pose = env.goal_pose.copy()
        env.step(still(env))
        assert env.statistics()["successes_per_min"] == expected * 60 * CUBE.rate_hz
        assert (env.goal_pose != goal_pose).any() == expected


def test_a_drop_costs_and_restarts_without_clipping_the_stored_action():
    env = make(CubeEnv, costs={"drop": 10})
    place(env, env.object_pose - [[0, 0, 0.3, 0, 0, 0, 0], [0] * 7])
    action = still(env) + 1.5
    reward, done, timed_out = env.step(action)
    assert reward[0] < -9 < reward[1]
    assert (done.tolist(), timed_out.tolist()) == ([True, False], [False, False])
    assert env.object_pose[0, 2] > 0
    assert (action == 1.5).all()


def test_late_targets_and_random_models_change_the_motion():
    def travel_rad(**settings):
        env = make(CubeEnv, envs=8, **settings)
        start_rad = env.q_rad
        env.step(still(env) + 0.5)
        return (env.q_rad - start_rad)[:, 3]

    prompt_rad = travel_rad()
    assert travel_rad(disturbances={"target_delay_s": 0.06}).mean() < 0.8 * prompt_rad.mean()
    assert travel_rad(randomization={"damping": 1}).std() > 3 * prompt_rad.std()


def test_the_tracker_reports_each_object_late_by_its_own_delay():
    tracker = Tracker(Disturbances(pose_delay_s=0.1), 50, 0.01, np.random.default_rng(0))
    poses = np.tile([0.0, 0, 0, 0, 0, 0, 1], (50, 30, 1))
    poses[:, :, 0] = np.arange(30) * 0.01  # One metre a second.
    tracker.reset(np.arange(50), poses[:, 0])
    tracker.record(poses)
    np.testing.assert_allclose(0.29 - tracker.read()[:, 0], tracker.delay_s, atol=1e-12)
    assert (tracker.delay_s.min(), tracker.delay_s.max()) == (0, 0.1)


def test_the_cube_terms_see_turns_and_ignore_which_face_is_up():
    pipeline = Pipeline(CUBE, batch=24)
    where, q_rad = dict(pipeline.observer.slices), pipeline.previous_target_rad.copy()
    alike = (Rotation.random(1, 0) * Rotation.create_group("O")).as_quat()
    pose = np.hstack([np.zeros((24, 3)), alike])
    turned = perturb_pose(pose, (0, 0, 0), (0, 0.3, 0))
    first = pipeline.observe(q_rad, 0 * q_rad, pose, turned)
    pipeline.act(q_rad, q_rad)
    pipeline.reset(q_rad[:1], np.array([0]))
    second = pipeline.observe(q_rad + 0.1, 0 * q_rad, turned, turned)
    assert np.ptp(first[:, where["cube_symmetry"]], axis=0).max() < 1e-5
    assert np.abs(first - second)[:, where["cube_symmetry"]].max() > 0.1
    np.testing.assert_allclose(
        first[:, where["turn_to_goal"]], [[0, 1, 0, 0, 0.3, 0, 0.3]] * 24, atol=1e-6
    )
    np.testing.assert_allclose(
        second[:, where["object_turn"]], [[0, 0, 0]] + [[0, 3, 0]] * 23, atol=1e-5
    )
    np.testing.assert_allclose(second[:, where["joint_change"]].T, [[0] + [1] * 23] * 16, atol=1e-5)


def test_a_tool_earns_the_lift_once_and_then_each_waypoint():
    env = make(ToolEnv)
    waypoints = np.array(env.task.trajectory.goals)
    rewards = []
    for index in range(2):
        place(env, np.array([waypoints[index], env.object_pose[1]]))
        rewards.append(env.step(still(env))[0])
    assert np.array(rewards) == pytest.approx(np.array([[1.3, 0], [1, 0]]), abs=0.05)
    np.testing.assert_array_equal(env.goal_pose, waypoints[[2, 0]])


def test_add_and_its_area():
    pose, points_m = np.array([0.0, 0, 0, 0, 0, 0, 1]), np.array([[0.1, 0, 0], [0, 0, 0.1]])
    assert add_m(pose, perturb_pose(pose, (0, 0, 0), (0, 0, np.pi)), points_m) == pytest.approx(0.1)
    distances_m = np.array([0, 0.02, 0.07, 0.5])
    shares = [(distances_m < limit).mean() for limit in np.linspace(0, 0.1, 2001)]
    assert add_auc(distances_m) == pytest.approx(np.mean(shares), abs=1e-3)


def test_following_the_reference_scores_high_and_lying_still_low():
    def carry(env):
        place(env, env.goal_pose)
        return still(env)

    pace = {"rest_s": 0.05, "waypoint_s": 0.1}
    assert make(ReferenceEnv, envs=1, reference=pace).evaluate(carry) > 0.85
    assert make(ReferenceEnv, envs=1, reference=pace).evaluate(still) < 0.05
