import mujoco
import numpy as np
import pytest
from perception_scenes import Scene

from eigendex_ros.perception.raster import blank, draw
from eigendex_ros.sim.world import World
from eigendex_ros.trials.task import load_task

HAMMERING = load_task("hammering")
POSE = np.array(HAMMERING.trajectory.start_pose)


def test_depth_is_mujocos_own_with_a_stereo_cameras_noise():
    scene = Scene(HAMMERING)
    world, camera = World(scene.contract, HAMMERING.tool, HAMMERING.furniture), scene.cameras[0]
    world.reset(scene.contract.start_rad, POSE)
    mujoco.mj_forward(world.model, world.data)
    seen_m = scene.capture(world.object_pose, world.q_rad)[0][0].depth_m[::8, ::8].ravel()
    v, u = np.mgrid[:480:8, :640:8].reshape(2, -1)
    rays = np.column_stack([u, v, np.ones(len(u))]) @ np.linalg.inv(camera.intrinsics.matrix).T
    T = camera.T_mount_camera
    true_m = np.array(
        [
            mujoco.mj_ray(world.model, world.data, T[:3, 3].copy(), ray, None, 1, -1, None)
            for ray in rays @ T[:3, :3].T
        ]
    )
    near = (true_m > 0) & (true_m < 1.1)
    errors_m = (seen_m - true_m)[near & (seen_m > 0)]
    assert 0.9 < len(errors_m) / near.sum() < 0.999
    assert abs(np.median(errors_m)) < 0.0005
    assert 0.001 < np.percentile(np.abs(errors_m), 68) < 0.004
    assert np.mean(np.abs(errors_m) > 0.015) < 0.01


def test_the_seed_decides_the_noise_and_each_frame_has_its_own():
    scenes = [Scene(HAMMERING, seed=seed) for seed in (1, 1, 2)]
    first, same, other, second = (scene.capture(POSE)[0][0] for scene in (*scenes, scenes[0]))
    assert (first.rgb == same.rgb).all() and (first.depth_m == same.depth_m).all()
    for frame in (other, second):
        assert np.std(first.rgb.astype(int) - frame.rgb) == pytest.approx(3 * 2**0.5, rel=0.1)
        assert (first.depth_m != frame.depth_m).mean() > 0.5


def test_a_floor_that_reaches_behind_the_camera_is_drawn():
    floor = np.array([[-50.0, 1, -5], [50, 1, -5], [0, 1, 50]])
    depth_m, face_at = blank((40, 40))
    draw(floor, np.array([[0, 1, 2]]), np.array([20.0, 20, 20, 20]), True, depth_m, face_at)
    np.testing.assert_allclose(depth_m[22:, 20], 20 / np.arange(2, 20), rtol=1e-5)
    assert (face_at[:21] == -1).all()
