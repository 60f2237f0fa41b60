"""Emulated devices that stay up between runs, behind a rig file that counts as a real one."""

import secrets
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import yaml
from geometry_msgs.msg import PoseStamped
from rclpy.node import Node

from eigendex_ros.emulators.host import EmulatorHost
from eigendex_ros.errors import InputError
from eigendex_ros.files import write_whole
from eigendex_ros.hardware.rig import Rig
from eigendex_ros.hardware.settings import TopicSettings
from eigendex_ros.nodes.core.foreign import foreign_name
from eigendex_ros.nodes.devices.emulated_topics import serve_topics
from eigendex_ros.nodes.launching.standalone import spinning_node
from eigendex_ros.policy.contract import preset_for
from eigendex_ros.samples import PoseSample
from eigendex_ros.trials.log.messages import encode_pose
from eigendex_ros.trials.steps.simulation import CAMERA_RATE_HZ
from eigendex_ros.trials.task import Task


@dataclass
class BenchRig:
    host: EmulatorHost
    rig_file: Path
    start_pose: np.ndarray
    node: Node
    tracker: Callable[[], PoseSample | None]  # What is published as the external pose.


@contextmanager
def bench_rig(rig: Rig, task: Task, folder: Path) -> Iterator[BenchRig]:
    """Writes `folder/rig.yaml`. Its topics are under a new namespace, away from any real robot."""
    if task.robot != rig.robot:
        raise InputError(f"task {task.name} is for {task.robot}, but the device is {rig.robot}")
    pose = task.draw_start_pose(np.random.default_rng(0))
    host = EmulatorHost(rig, preset_for(rig.robot), task.body, task.furniture, pose, folder)
    with spinning_node("emulator", f"/emulated_{secrets.token_hex(3)}") as node, host:
        serve_topics(node, rig, host)
        poses = node.create_publisher(PoseStamped, "object_pose", 1)
        document = rig.model_dump(mode="json", exclude_defaults=True, exclude={"emulated"})
        document["external_pose"] = {"topic": poses.topic_name, "frame": "robot"}
        for name, settings in rig.devices.items():
            device = settings.at_emulator(folder / name).model_dump(
                mode="json", exclude_defaults=True
            )
            if isinstance(settings, TopicSettings):
                for key in ("state_topic", "command_topic", "torque_topic"):
                    if topic := getattr(settings, key):
                        device[key] = foreign_name(node, topic, rehearsal=True)
            document["devices"][name] = device
        bench = BenchRig(
            host,
            folder / "rig.yaml",
            pose,
            node,
            lambda: PoseSample(time.time_ns(), host.object_pose),
        )
        write_whole(bench.rig_file, yaml.safe_dump(document, sort_keys=False).encode())

        def track() -> None:
            if sample := bench.tracker():
                poses.publish(encode_pose(sample.stamp_ns, sample.pose))

        node.create_timer(1 / CAMERA_RATE_HZ, track)
        try:
            yield bench
        finally:
            bench.rig_file.unlink(missing_ok=True)
