"""The graph's topics, and their standard ROS 2 messages as CDR bytes. Needs no ROS.

Nodes publish these bytes and `evaluate` writes them, so there is one encoding of each message.
"""

import struct
from typing import Any, NamedTuple

import numpy as np
from rosbags.typesys import Stores, get_typestore

from eigendex_ros.samples import JointSample, PoseSample

ROBOT_FRAME = "robot"
STORE = get_typestore(Stores.ROS2_JAZZY)
_STAMP = struct.Struct("<iI")  # After four bytes that name the encoding, in any stamped message.


class Topic(NamedTuple):
    name: str  # Relative to the run's namespace.
    type: str

    def encode(self, **fields: Any) -> bytes:
        return bytes(STORE.serialize_cdr(STORE.types[self.type](**fields), self.type))

    def decode(self, data: bytes) -> Any:
        return STORE.deserialize_cdr(data, self.type)


JOINT_STATES = Topic("joint_states", "sensor_msgs/msg/JointState")
JOINT_COMMANDS = Topic("joint_commands", "sensor_msgs/msg/JointState")
OBJECT_POSE = Topic("object_pose", "geometry_msgs/msg/PoseStamped")
PREDICTED_POSE = Topic("object_pose/predicted", "geometry_msgs/msg/PoseStamped")
OBJECT_LOST = Topic("object_pose/lost", "std_msgs/msg/Header")
POSE_TOPICS = (OBJECT_POSE, PREDICTED_POSE, OBJECT_LOST)  # A tracker answers each frame on one.
TRUTH = Topic("sim/truth", "std_msgs/msg/Float64MultiArray")
PREVIEW = Topic("camera/preview/compressed", "sensor_msgs/msg/CompressedImage")
GOAL_POSE = Topic("goal_pose", "geometry_msgs/msg/PoseStamped")
POLICY_RECORD = Topic("policy/record", "std_msgs/msg/Float64MultiArray")
REFEREE_RECORD = Topic("referee/record", "std_msgs/msg/Float64MultiArray")
EVENTS = Topic("events", "std_msgs/msg/String")
DIAGNOSTICS = Topic("diagnostics", "diagnostic_msgs/msg/DiagnosticArray")


def make(type_name: str, *fields: Any) -> Any:
    """A part of a message, such as `make("std_msgs/msg/Header", stamp, frame)`."""
    return STORE.types[type_name](*fields)


def time_of(stamp_ns: int) -> Any:
    return make("builtin_interfaces/msg/Time", *divmod(stamp_ns, 10**9))


def ns_of(time: Any) -> int:
    return time.sec * 10**9 + time.nanosec


def header(stamp_ns: int, frame_id: str = ROBOT_FRAME) -> Any:
    return make("std_msgs/msg/Header", time_of(stamp_ns), frame_id)


def header_stamp_ns(data: bytes) -> int:
    """The stamp of a message that starts with a header, without decoding the rest."""
    seconds, nanoseconds = _STAMP.unpack_from(data, 4)
    return seconds * 10**9 + nanoseconds


def restamped(data: bytes, by_ns: int) -> bytes:
    """A message that starts with a header, with its stamp moved."""
    stamp = _STAMP.pack(*divmod(header_stamp_ns(data) + by_ns, 10**9))
    return data[:4] + stamp + data[4 + _STAMP.size :]


def encode_joints(joints: JointSample) -> bytes:
    return JOINT_STATES.encode(
        header=header(joints.stamp_ns),
        name=joints.names,
        position=joints.q_rad,
        velocity=joints.qd_rad_s,
        effort=np.zeros(0),
    )


def encode_command(
    stamp_ns: int, trial_id: str, names: tuple[str, ...], q_target_rad: np.ndarray
) -> bytes:
    """The frame id names the trial, so that a device can tell a foreign command."""
    return JOINT_COMMANDS.encode(
        header=header(stamp_ns, trial_id),
        name=names,
        position=q_target_rad,
        velocity=np.zeros(0),
        effort=np.zeros(0),
    )


def decode_joints(data: bytes) -> tuple[JointSample, str]:
    """A state or a command, and its frame id."""
    message = JOINT_STATES.decode(data)
    stamp_ns, names = ns_of(message.header.stamp), tuple(message.name)
    qd_rad_s = message.velocity if len(message.velocity) else np.zeros(len(names))
    return JointSample(stamp_ns, names, message.position, qd_rad_s), message.header.frame_id


def encode_pose(stamp_ns: int, pose: np.ndarray) -> bytes:
    numbers = pose.tolist()
    position = make("geometry_msgs/msg/Point", *numbers[:3])
    orientation = make("geometry_msgs/msg/Quaternion", *numbers[3:])
    return OBJECT_POSE.encode(
        header=header(stamp_ns), pose=make("geometry_msgs/msg/Pose", position, orientation)
    )


def pose_of(message: Any) -> np.ndarray:
    p, q = message.position, message.orientation
    return np.array([p.x, p.y, p.z, q.x, q.y, q.z, q.w])


def decode_pose(data: bytes, measured: bool = True) -> PoseSample:
    message = OBJECT_POSE.decode(data)
    return PoseSample(ns_of(message.header.stamp), pose_of(message.pose), measured)


def encode_sighting(stamp_ns: int, sample: PoseSample | None) -> tuple[Topic, bytes]:
    """A tracker's answer for the frame of `stamp_ns`, and the topic that it goes on."""
    if sample is None:
        return OBJECT_LOST, OBJECT_LOST.encode(stamp=time_of(stamp_ns), frame_id=ROBOT_FRAME)
    return OBJECT_POSE if sample.measured else PREDICTED_POSE, encode_pose(stamp_ns, sample.pose)


def decode_sighting(topic: Topic, data: bytes) -> tuple[int, PoseSample | None]:
    sample = None if topic == OBJECT_LOST else decode_pose(data, measured=topic == OBJECT_POSE)
    return header_stamp_ns(data), sample
