"""The environment that keeps a node's DDS traffic on this machine."""

import os

from eigendex_ros.config import ASSETS


def loopback_environment() -> dict[str, str]:
    """Variables to set on top of the current ones. The domain stays the user's, for RViz."""
    local = {"ROS_STATIC_PEERS": "", "ROS_DISCOVERY_SERVER": ""}
    if "fastrtps" in (os.environ.get("RMW_IMPLEMENTATION") or "rmw_fastrtps_cpp"):
        profile = str(ASSETS / "config" / "dds-loopback.xml")
        # Fast DDS 3, in Kilted and later, renamed the variable.
        return local | {
            "RMW_IMPLEMENTATION": os.environ.get("RMW_IMPLEMENTATION") or "rmw_fastrtps_cpp",
            "ROS_AUTOMATIC_DISCOVERY_RANGE": "SYSTEM_DEFAULT",
            "FASTRTPS_DEFAULT_PROFILES_FILE": profile,
            "FASTDDS_DEFAULT_PROFILES_FILE": profile,
        }
    if os.environ.get("ROS_DISTRO") == "humble":
        return local | {"ROS_LOCALHOST_ONLY": "1"}
    return local | {"ROS_AUTOMATIC_DISCOVERY_RANGE": "LOCALHOST"}
