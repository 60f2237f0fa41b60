"""Files for the commands to work on, each made at its first use."""

import json
from collections.abc import Callable
from functools import wraps
from pathlib import Path

import numpy as np
import onnx
import yaml
from calibration_scene import ARM, FLANGE, LENS, arm_scene, lens_poses, photo_set, transform
from cli_runner import eigendex_json
from policies import random_actor, random_policy
from urdf_hand import write_hand

from benchmarks.common import reference_data
from eigendex_ros.config import find, read_document
from eigendex_ros.geometry import perturb_pose
from eigendex_ros.perception.calibration.links import link_pose
from eigendex_ros.perception.recording import FrameWriter
from eigendex_ros.policy.contract import load_contract
from eigendex_ros.policy.export import export_policy
from eigendex_ros.policy.export.graph import build_graph
from eigendex_ros.robot import load_robot
from eigendex_ros.samples import JointSample
from eigendex_ros.sim.camera import SimCameras, default_cameras
from eigendex_ros.trials.evaluation.evaluate import evaluate
from eigendex_ros.trials.planning.planner import make_plan
from eigendex_ros.trials.task import load_task

_SEED, _GENTLE = 10_000, 0.005
_DRAWN_FRAMES, _FRAME_NS = 45, 10**9 // 30


def _once(suffix: str = "") -> Callable:
    """The method fills `path`, which is named after it and its size. Callers get that path."""

    def decorate(fill: Callable) -> Callable[..., Path]:
        @wraps(fill)
        def made(self: "Inputs", *size: object) -> Path:
            path = self.folder / ("-".join(map(str, [fill.__name__, *size])) + suffix)
            if not path.exists():
                fill(self, path, *size)
            return path

        return made

    return decorate


def _back_and_forth(count: int) -> list[int]:
    turn = _DRAWN_FRAMES - 1
    return [turn - abs(index % (2 * turn) - turn) for index in range(count)]


class Inputs:
    CONTRACT = "eigendexplore-sharpa"

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    @_once(".onnx")
    def network(self, path: Path, million_weights: int) -> None:
        width = round((million_weights * 1e6 / 4) ** 0.5) - 70  # An LSTM on 140 inputs.
        actor = random_actor(load_contract(self.CONTRACT), width=width, gain=_GENTLE)
        onnx.save(build_graph(actor)[0], path)

    @_once(".onnx")
    def policy(self, path: Path, million_weights: int) -> None:
        export_policy(self.network(million_weights), load_contract(self.CONTRACT), path)

    @_once()
    def _trials(self, path: Path, seconds: int, policies: int) -> None:
        path.mkdir()
        task = read_document(source := find("tasks", "hammering"))
        task |= {"trajectory": str(source.with_suffix(".json")), "rules": {"stuck_s": 1e6}}
        (path / "task.yaml").write_text(yaml.safe_dump(task))
        for seed in range(policies):
            policy = random_policy(path / f"{seed}.onnx", self.CONTRACT, seed=seed, gain=_GENTLE)
            values = {"task": path / "task.yaml", "policy": policy, "log_dir": path}
            values |= {"pose": "truth", "seed": _SEED, "time_limit_s": seconds}
            (score,) = evaluate(make_plan("tool_task", {k: str(v) for k, v in values.items()}))
            assert score.duration_s == seconds, score

    def log(self, seconds: int) -> Path:
        return next(self._trials(seconds, 1).glob("*.mcap"))

    @_once()
    def logs(self, path: Path, count: int) -> None:
        """One trial of each of two policies, copied under other ids and seeds."""
        path.mkdir()
        for log in self._trials(15, 2).glob("*.mcap"):
            content, run_id = log.read_bytes(), log.name.rsplit("_", 2)[0]
            for index in range(count // 2):
                copy = content.replace(f"{run_id}_001".encode(), f"{run_id}-{index:03}".encode())
                copy = copy.replace(b'"seed":%d' % _SEED, b'"seed":%d' % (_SEED + index))
                (path / f"{run_id}-{index:03}.mcap").write_bytes(copy)

    @_once(".csv")
    def table(self, path: Path, count: int) -> None:
        scores = np.random.default_rng(0).random(count)
        path.write_text("policy,score\n" + "".join(f"p{i % 2},{s}\n" for i, s in enumerate(scores)))

    @_once(".yaml")
    def finger_map(self, path: Path) -> None:
        names = ("thumb", "index", "middle", "ring")
        fingers = {name: [f"{name}_1", f"{name}_2", None, f"{name}_tip"] for name in names}
        path.write_text(yaml.safe_dump({"urdf": str(write_hand(self.folder)), "fingers": fingers}))

    @_once()
    def _lift(self, path: Path) -> None:
        task, contract = load_task("hammering"), load_contract(self.CONTRACT)
        cameras, q_rad = default_cameras(task.robot), contract.start_rad
        eyes = SimCameras(task.robot, task.tool, task.furniture, cameras, 0)
        writer = FrameWriter(path, cameras[0].intrinsics)
        for i in range(_DRAWN_FRAMES):
            shift_m = (0, 0, 0.004 * max(i - 4, 0))
            pose = perturb_pose(np.array(task.trajectory.start_pose), shift_m, (0, 0, 0))
            joints = JointSample(i * _FRAME_NS, contract.joint_names, q_rad, 0 * q_rad)
            writer.write(eyes.render(joints, pose)[0], wait_s=10)
        writer.close()

    @_once()
    def frames(self, path: Path, count: int) -> None:
        """The hammer goes up and down."""
        for kind in ("rgb", "depth"):
            (path / kind).mkdir(parents=True)
            drawn = sorted((self._lift() / kind).iterdir())
            for number, index in enumerate(_back_and_forth(count)):
                name = f"{number * _FRAME_NS}{drawn[index].suffix}"
                (path / kind / name).symlink_to(drawn[index])
        (path / "camera.json").symlink_to(self._lift() / "camera.json")

    @_once(".json")
    def _tracked_lift(self, path: Path) -> None:
        path.write_text(json.dumps(eigendex_json("track", self._lift(), "--object", "hammering")))

    @_once(".json")
    def tracked(self, path: Path, count: int) -> None:
        drawn = read_document(self._tracked_lift())["frames"]
        frames = [
            drawn[i] | {"stamp_ns": n * _FRAME_NS} for n, i in enumerate(_back_and_forth(count))
        ]
        path.write_text(json.dumps({"frames": frames}))

    @_once(".json")
    def extrinsics(self, path: Path) -> None:
        T_base_camera = default_cameras(ARM)[0].T_mount_camera
        path.write_text(json.dumps({"T_base_camera": T_base_camera.tolist()}))

    @_once()
    def photos(self, path: Path, count: int) -> None:
        path.mkdir()
        rounds = [transform(rotvec_deg=(0, 0, 0.5 * turn)) for turn in range(count // 10)]
        photo_set(path, [T @ turned for turned in rounds for T in lens_poses()])

    @_once(".json")
    def arm_samples(self, path: Path, count: int) -> None:
        robot, (_, postures, seen) = load_robot(ARM), arm_scene("eye_to_hand", count)
        samples = [
            {"T_base_flange": link_pose(robot, FLANGE, q).tolist(), "T_cam_target": T.tolist()}
            for q, T in zip(postures, seen, strict=True)
        ]
        header = {"setup": "eye_to_hand", "robot": ARM, "camera": LENS.model_dump(mode="json")}
        path.write_text(json.dumps(header | {"samples": samples}))

    @_once(".npz")
    def postures(self, path: Path, count: int) -> None:
        with np.load(reference_data() / "human-hands/keypoints21.npz") as real:
            rows = np.random.default_rng(0).integers(len(real["is_right"]), size=count)
            np.savez(path, keypoints=real["keypoints"][rows], is_right=real["is_right"][rows])

    @_once(".yaml")
    def grasps(self, path: Path, runs: int) -> None:
        study = read_document(find("training", "grasp-study"))
        study |= {"hands": study["hands"][:1], "tasks": {"lift": study["tasks"]["lift"]}}
        study |= {"noises": ["joint_space"], "seeds": [*range(runs)]}
        path.write_text(yaml.safe_dump(study))

    @_once(".yaml")
    def training(self, path: Path, name: str, size: int) -> None:
        """A shipped config, cut to so many rounds, or samples of its first stage."""
        config = read_document(find("training", name))
        if config["method"] == "distill":
            config["rounds"] = size
        else:
            config["stages"] = [config["stages"][0] | {"samples": size}]
        path.write_text(yaml.safe_dump(config))
