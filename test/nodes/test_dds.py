"""Who can hear our nodes. Every node here is in a network namespace of the test's own."""

import os
import shutil
import subprocess
import sys

import pytest

from eigendex_ros.nodes.dds import dds_environment

# Says its name until it has heard the other's, and says that it has.
_CHAT = """
import sys, time, rclpy
from rclpy.qos import qos_profile_sensor_data
from std_msgs.msg import String
me, other, patience_s = sys.argv[1:]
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
print(me, "hears" if heard else "deaf")
"""
# Two machines on one cable. The script runs on the first; `far` runs a command on the second.
_TWO_MACHINES = """
set -e
unshare --net sleep 100 >/dev/null 2>&1 & far_pid=$!
trap 'kill $far_pid' EXIT
while [ "$(readlink /proc/$far_pid/ns/net)" = "$(readlink /proc/$$/ns/net)" ]; do sleep 0.02; done
far() { nsenter --target $far_pid --net "$@"; }
ip link add near type veth peer name far netns $far_pid
ip address add 192.0.2.1/24 dev near; far ip address add 192.0.2.2/24 dev far
ip link set lo up; ip link set near up; far ip link set lo up; far ip link set far up
ip route add default dev near; far ip route add default dev far
"""
_UNSHARE = ["unshare", "--user", "--map-root-user", "--net", "--ipc"]


@pytest.fixture(scope="module", autouse=True)
def _needs_namespaces():
    tools = all(map(shutil.which, ("unshare", "nsenter", "ip")))
    if not tools or subprocess.run([*_UNSHARE, "sh", "-c", _TWO_MACHINES], timeout=30).returncode:
        pytest.skip("needs network namespaces, and iproute2")


def chat(hosts=(), vendor_on="", vendor_settings="", patience_s=30) -> set[str]:
    """The vendor's node has the default settings, unless it is given others."""
    ours = " ".join(f"{name}='{value}'" for name, value in dds_environment(hosts).items())
    script = f"""{_TWO_MACHINES}
    {vendor_on} env {vendor_settings} "$0" -c "$1" vendor ours {patience_s} & vendor_pid=$!
    env {ours} "$0" -c "$1" ours vendor {patience_s}
    wait $vendor_pid
    """
    plain = {k: v for k, v in os.environ.items() if k not in dds_environment()}
    command = [*_UNSHARE, "sh", "-c", script, sys.executable, _CHAT]
    result = subprocess.run(command, env=plain, capture_output=True, text=True, timeout=90)
    assert result.returncode == 0, result.stderr
    return set(result.stdout.splitlines())


def test_a_default_node_on_this_machine_talks_to_ours():
    assert chat() == {"ours hears", "vendor hears"}


def test_one_on_another_machine_does_not():
    assert chat(vendor_on="far", patience_s=3) == {"ours deaf", "vendor deaf"}


def test_unless_the_rig_names_that_machine():
    assert chat(hosts=["192.0.2.2"], vendor_on="far") == {"ours hears", "vendor hears"}
