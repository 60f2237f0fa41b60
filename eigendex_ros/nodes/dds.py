"""The environment that keeps DDS on this machine, or among the hosts that a rig names."""

import os
from collections.abc import Sequence

from eigendex_ros.config import ASSETS

_FAST_DDS = "rmw_fastrtps_cpp"


def dds_environment(hosts: Sequence[str] = ()) -> dict[str, str]:
    """Variables to set on top of the current ones. The domain stays the user's, for RViz."""
    rmw = os.environ.get("RMW_IMPLEMENTATION") or _FAST_DDS
    peers = {"ROS_STATIC_PEERS": ";".join(hosts), "ROS_DISCOVERY_SERVER": ""}
    if rmw == _FAST_DDS and not hosts:
        profile = str(ASSETS / "config" / "dds-loopback.xml")
        return peers | {
            "RMW_IMPLEMENTATION": rmw,
            "ROS_AUTOMATIC_DISCOVERY_RANGE": "SYSTEM_DEFAULT",
            "FASTRTPS_DEFAULT_PROFILES_FILE": profile,
            "FASTDDS_DEFAULT_PROFILES_FILE": profile,  # Its name from Kilted on.
        }
    if os.environ.get("ROS_DISTRO") == "humble":  # It has no list of peers.
        return peers | {"ROS_LOCALHOST_ONLY": "0" if hosts else "1"}
    return peers | {"ROS_AUTOMATIC_DISCOVERY_RANGE": "LOCALHOST"}
