"""Time for a frame, beside what people would otherwise use on a CPU, on the same frames."""

import time
from pathlib import Path

import cv2
import numpy as np
import trimesh

from benchmarks.perception_trials import Trial, Watcher, summarize
from eigendex_ros.geometry import pose_to_matrix
from eigendex_ros.perception.calibration.transforms import gap
from eigendex_ros.perception.fitting import transform
from eigendex_ros.perception.markerless.segments import back_project
from eigendex_ros.perception.markers.layout import layout_for
from eigendex_ros.perception.raster import apply
from eigendex_ros.perception.robot_surface import RobotSurface
from eigendex_ros.perception.view import View
from eigendex_ros.sim.camera import default_cameras


def opencv_cube(task, body):
    """ArUco with sub-pixel corners, and one PnP over all of them."""
    layout, [camera] = layout_for(body), default_cameras(task.robot)
    settings = cv2.aruco.DetectorParameters()
    settings.cornerRefinementMethod = cv2.aruco.CORNER_REFINE_SUBPIX
    detector = cv2.aruco.ArucoDetector(layout.dictionary, settings)

    def locate(frame, joints, T_last):
        quads, ids, _ = detector.detectMarkers(cv2.cvtColor(frame.rgb, cv2.COLOR_RGB2GRAY))
        known = [k for k in range(len(quads)) if ids.ravel()[k] in layout.ids]
        if not known:
            return None
        points = layout.corners_m[ids.ravel()[known]].reshape(-1, 3)
        pixels, K = np.array(quads)[known].reshape(-1, 2), camera.intrinsics.matrix
        _, turn, shift = cv2.solvePnP(points, pixels, K, None, flags=cv2.SOLVEPNP_SQPNP)
        return camera.T_mount_camera @ transform(turn, shift)

    return locate


def open3d_tool(task, body):
    """Point-to-plane ICP with a Tukey loss, given our crop and robot mask, and the first pose."""
    import open3d

    icp, vectors = open3d.pipelines.registration, open3d.utility.Vector3dVector
    mesh, robot, [camera] = body.surface(), RobotSurface(task.robot), default_cameras(task.robot)
    solid, T_camera_robot = (
        trimesh.Trimesh(mesh.vertices_m, mesh.faces),
        np.linalg.inv(camera.T_mount_camera),
    )
    points, faces = trimesh.sample.sample_surface(solid, 4000, seed=0)
    model = open3d.geometry.PointCloud(vectors(points))
    model.normals = vectors(solid.face_normals[faces])
    method = icp.TransformationEstimationPointToPlane(icp.TukeyLoss(0.006))

    def locate(frame, joints, T_last):
        hand = robot.vertices_m(T_camera_robot @ robot.link_transforms(joints)), robot.mesh.faces
        whole = View("", frame.rgb, frame.depth_m, camera.intrinsics.lens, T_camera_robot, hand)
        if (view := whole.around(apply(T_last, body.corners_m()), 0.02)) is None:
            return None
        free = (view.depth_m > 0) & (view.depth_m < np.minimum(view.robot_depth_m - 0.008, 1.5))
        seen = apply(camera.T_mount_camera, back_project(view, view.depth_m)[free])
        seen = seen[seen[:, 2] > task.table_top_m + 0.005]
        cloud = open3d.geometry.PointCloud(vectors(seen[:: max(len(seen) // 600, 1)]))
        fit = icp.registration_icp(cloud, model, 0.015, np.linalg.inv(T_last), method)
        return np.linalg.inv(fit.transformation)

    return locate


def speed(task, policy: Path, seeds: range, peer, body=None, surface=None) -> dict:
    """Medians in CPU milliseconds; `ratio` is above 1 where we are faster."""
    locate, ours, peer_ms, errors = peer(task, body or task.body), [], [], []
    for seed in seeds:
        watcher, T_last = Watcher(task, seed, body, surface), None
        for joints, pose in Trial(task, policy, seed).run(10):
            watcher.see(joints, pose)
            T_last = pose_to_matrix(pose) if T_last is None else T_last
            began_s = time.process_time()
            T = locate(watcher.frames[0], joints, T_last)
            peer_ms.append(1000 * (time.process_time() - began_s))
            if T is not None:
                T_last = T
                errors.append(gap(T, pose_to_matrix(pose)))
        ours += watcher.sightings[1:]
    summary, (p95_m, p95_rad) = summarize(ours), np.percentile(errors, 95, axis=0)
    ours_ms, theirs_ms = summary["median_p99_worst_ms"][0], np.median(peer_ms)
    return {"ours": ours_ms, "peer": theirs_ms, "ratio": theirs_ms / ours_ms, "unit": "ms"} | {
        "measured": [summary["measured"], len(errors) / len(peer_ms)],
        "p95_mm": [summary["p95_mm"], 1000 * p95_m],
        "p95_deg": [summary["p95_deg"], np.degrees(p95_rad)],
    }
