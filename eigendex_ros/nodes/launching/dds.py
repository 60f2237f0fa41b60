"""The environment that keeps DDS on this machine, or among the hosts that a rig names."""

import os
import socket
from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path
from xml.etree import ElementTree

from eigendex_ros.config import ASSETS
from eigendex_ros.errors import InputError

_FAST_DDS = "rmw_fastrtps_cpp"
_LOOPBACK_PROFILE = ASSETS / "config" / "dds-loopback.xml"
_KILTED_RCLPY = 9
_XML_SPACE = "http://www.eprosima.com"


def middleware() -> str:
    return os.environ.get("RMW_IMPLEMENTATION") or _FAST_DDS


def route_to(host: str) -> tuple[str, str]:
    """The IPv4 addresses of the interface that leads to `host`, and of `host`. Sends nothing."""
    try:
        with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as probe:
            probe.connect((host, 1))
            return probe.getsockname()[0], probe.getpeername()[0]
    except OSError as error:
        raise InputError(f"cannot find a way to the host {host}: {error.strerror}") from None


def dds_environment(hosts: Sequence[str], folder: Path) -> dict[str, str]:
    """Variables to set on top of the current ones. The domain stays the user's, for RViz.

    A profile is written to `folder`, which must last until the nodes have started.
    """
    shared = {"RMW_IMPLEMENTATION": middleware(), "ROS_DISCOVERY_SERVER": ""}
    if middleware() != _FAST_DDS:
        return shared | {
            "ROS_AUTOMATIC_DISCOVERY_RANGE": "LOCALHOST",
            "ROS_STATIC_PEERS": ";".join(hosts),
        }
    # From Kilted on, Fast DDS has other names. It drops a whole profile for one that it does not
    # know, and then binds every interface.
    renamed = int(version("rclpy").partition(".")[0]) >= _KILTED_RCLPY
    xml = _profile_for(hosts) if hosts else _LOOPBACK_PROFILE.read_bytes()
    if renamed:
        xml = xml.replace(b"heartbeatPeriod", b"heartbeat_period")
    (profile := folder / "dds.xml").write_bytes(xml)
    return shared | {
        "ROS_AUTOMATIC_DISCOVERY_RANGE": "SYSTEM_DEFAULT",
        "ROS_STATIC_PEERS": "",
        "FASTRTPS_DEFAULT_PROFILES_FILE": "" if renamed else str(profile),
        "FASTDDS_DEFAULT_PROFILES_FILE": str(profile),
    }


def _profile_for(hosts: Sequence[str]) -> bytes:
    """The loopback profile, widened to the interfaces that lead to `hosts`, and to them alone."""
    root = ElementTree.parse(_LOOPBACK_PROFILE).getroot()

    def put(parent: str, *tags: str, text: str) -> None:
        element = next(root.iterfind(f".//{parent}", {"": _XML_SPACE}))
        for tag in tags:
            element = ElementTree.SubElement(element, f"{{{_XML_SPACE}}}{tag}")
        element.text = text

    own, theirs = zip(*map(route_to, hosts), strict=True)
    for address in set(own) - {"127.0.0.1"}:
        put("interfaceWhiteList", "address", text=address)
    for address in set(theirs):
        put("initialPeersList", "locator", "udpv4", "address", text=address)
    # A cut cable fills the socket's buffer, and a driver must not wait for that.
    put("interfaceWhiteList/..", "non_blocking_send", text="true")
    put("initialAnnouncements/count", text="4")  # Each is a hundred datagrams to each host.
    ElementTree.register_namespace("", _XML_SPACE)  # Fast DDS reads no prefixes.
    return ElementTree.tostring(root)
