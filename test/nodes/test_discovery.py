"""Nodes and topics that DDS finds late."""

import threading
import time
from types import SimpleNamespace

import pytest
from rig_lab import Lab, patient_rig, until
from sensor_msgs.msg import JointState
from std_msgs.msg import Float64MultiArray

from eigendex_ros.hardware.rig import load_rig
from eigendex_ros.nodes.core import discovery
from eigendex_ros.nodes.devices.topic_link import TopicLink
from eigendex_ros.nodes.launching.standalone import spinning_node


@pytest.mark.parametrize(
    ("began_s", "at_least_s", "found_s", "ended_s"),
    [
        (1, 1, None, 3.5),
        (1, 10, None, 10),
        (1, 1, 1.25, 3.5),
        (1, 1, 3.25, 4.75),  # Found only by its next announcement.
        (60, 1, None, 61.5),  # After the trackers were compiled.
    ],
)
def test_when_a_silent_topic_is_given_up(monkeypatch, began_s, at_least_s, found_s, ended_s):
    now_s = began_s
    monkeypatch.setattr(discovery, "time", SimpleNamespace(monotonic=lambda: now_s))
    patience = discovery.Patience(joined_s=0, at_least_s=at_least_s)
    while patience.lasts(found_s is not None and now_s >= found_s):
        now_s += 0.25
    assert now_s == ended_s


def test_an_arm_whose_torque_is_heard_after_its_state_passes_the_checks():
    with Lab(patient_rig("sharpa-iiwa")) as lab:
        torques = lab.node.create_publisher(JointState, "late_torque", 1)
        rig = load_rig(lab.rig_file(devices={"arm": {"torque_topic": torques.topic_name}}))
        link = TopicLink(lab.node, time.monotonic() - discovery.DISCOVERY_S, rig, "arm")
        until(lambda: link.state.heard and torques.get_subscription_count())
        late = threading.Timer(0.2, torques.publish, [JointState()])
        late.start()
        link.connect()
        checks = link.checks()
        late.join()
        assert torques.topic_name in {check.name for check in checks if check.ok}, checks


def test_a_rival_that_is_found_after_the_arm_fails_the_checks():
    with Lab(patient_rig("sharpa-iiwa")) as lab, spinning_node("rival") as rival:
        rig = load_rig(lab.rig_file())
        topic = rig.devices["arm"].command_topic
        link = TopicLink(lab.node, time.monotonic(), rig, "arm")
        link.connect()
        late = threading.Timer(0.5, rival.create_publisher, [Float64MultiArray, topic, 1])
        late.start()
        failed = [check.detail for check in link.checks() if not check.ok]
        late.join()
        assert failed == ["/rival publishes commands there too; stop it"]
