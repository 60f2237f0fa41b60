"""Who can hear our nodes. Every node here is in a network namespace of the test's own."""

import os
import subprocess
import sys

import pytest
from own_dds import LOOPBACK
from two_machines import FAR, NEAR, two_machines_or_skip

# Says its name until it has heard the other's, and says that it has. Ours also says where it binds.
_CHAT = """
import os, pathlib, sys, time, psutil, rclpy
from rclpy.qos import qos_profile_sensor_data
from std_msgs.msg import String
from eigendex_ros.nodes.launching.dds import dds_environment
me, other, patience_s, folder, *hosts = sys.argv[1:]
if me == "ours":
    os.environ.update(dds_environment(hosts, pathlib.Path(folder)))
rclpy.init()
node, heard = rclpy.create_node(me), set()
node.create_subscription(String, other, lambda m: heard.add(m.data), qos_profile_sensor_data)
voice, deadline_s = node.create_publisher(String, me, 1), time.monotonic() + float(patience_s)
while time.monotonic() < deadline_s:
    voice.publish(String(data="yes" if heard else "hello"))
    rclpy.spin_once(node, timeout_sec=0)
    time.sleep(0.02)
    if "yes" in heard:
        deadline_s = min(deadline_s, time.monotonic() + 0.3)
bound = {each.laddr.ip for each in psutil.Process().net_connections()} if me == "ours" else ()
print("hears" if heard else "deaf", *sorted(bound))
"""


@pytest.fixture(scope="module")
def network():
    with two_machines_or_skip() as network:
        network.near.shell(  # A second network, such as the office's.
            "ip link add name office type veth peer name wall; ip link set dev wall up\n"
            "ip address add 198.51.100.1/24 dev office; ip link set dev office up"
        )
        yield network


@pytest.fixture
def chat(network, tmp_path):
    def run(vendor_on, hosts=(), patience_s=30) -> list[str]:
        """What our node says, and a vendor's that has the default settings."""
        plain = {k: v for k, v in os.environ.items() if k not in LOOPBACK}
        talkers = [
            subprocess.Popen(
                [sys.executable, "-c", _CHAT, *names, str(patience_s), tmp_path, *hosts],
                env=plain,
                preexec_fn=machine.enter,
                stdout=subprocess.PIPE,
                text=True,
            )
            for machine, *names in ((network.near, "ours", "vendor"), (vendor_on, "vendor", "ours"))
        ]
        return [talker.communicate(timeout=90)[0].strip() for talker in talkers]

    return run


def test_a_default_node_on_this_machine_talks_to_ours(network, chat):
    assert chat(network.near) == ["hears 127.0.0.1", "hears"]


def test_one_on_another_machine_does_not(network, chat):
    assert chat(network.far, patience_s=2) == ["deaf 127.0.0.1", "deaf"]


def test_nor_when_the_rig_names_its_neighbour(network, chat):
    assert chat(network.far, ["192.0.2.3"], patience_s=2) == [f"deaf 127.0.0.1 {NEAR}", "deaf"]


@pytest.mark.parametrize("vendor_on", ["far", "near"])
def test_naming_a_machine_opens_only_the_interface_that_leads_to_it(network, chat, vendor_on):
    assert chat(getattr(network, vendor_on), [FAR]) == [f"hears 127.0.0.1 {NEAR}", "hears"]
