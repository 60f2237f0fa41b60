"""Runs in Open3D's environment: point-to-plane ICP with a Tukey loss, on 600 points a frame."""

import json
import sys
import time

import numpy as np
import open3d

icp, vectors = open3d.pipelines.registration, open3d.utility.Vector3dVector
inputs = dict(np.load(sys.argv[1]))
model = open3d.geometry.PointCloud(vectors(inputs["points"]))
model.normals = vectors(inputs["normals"])
method = icp.TransformationEstimationPointToPlane(icp.TukeyLoss(0.006))
box = np.array([inputs["points"].min(0) - 0.015, inputs["points"].max(0) + 0.015])
corners = np.stack(np.meshgrid(*box.T), -1).reshape(-1, 3)
focal, centre, T = inputs["lens"][:2], inputs["lens"][2:], inputs["start"]
poses, cpu_ms = [], []
for depth_m in inputs["depth_m"]:
    began_s = time.process_time()
    placed = corners @ T[:3, :3].T + T[:3, 3]
    pixels = (placed[:, :2] / placed[:, 2:] * focal + centre).clip(0, (639, 479)).astype(int)
    (left, top), (right, bottom) = pixels.min(0), pixels.max(0)
    v, u = np.mgrid[top:bottom:3, left:right:3].reshape(2, -1)
    seen = np.column_stack([(np.column_stack([u, v]) - centre) / focal, np.ones(len(u))])
    seen = (seen * depth_m[v, u, None] - T[:3, 3]) @ T[:3, :3]
    seen = seen[((seen > box[0]) & (seen < box[1])).all(1)]
    cloud = open3d.geometry.PointCloud(vectors(seen[:: max(len(seen) // 600, 1)]))
    T = T @ np.linalg.inv(
        icp.registration_icp(cloud, model, 0.02, np.eye(4), method).transformation
    )
    cpu_ms.append(1000 * (time.process_time() - began_s))
    poses.append(T.tolist())
print(json.dumps({"poses": poses, "cpu_ms": cpu_ms}))
