"""Opens one device of a rig outside a run, and measures how its joints answer small steps."""

import time
from collections.abc import Callable, Collection
from contextlib import ExitStack

from eigendex_ros.emulators.training_servo import measure_response
from eigendex_ros.errors import Fault, unknown
from eigendex_ros.hardware.factory import make_driver
from eigendex_ros.hardware.loop import DriverLoop
from eigendex_ros.hardware.response import JointResponse
from eigendex_ros.hardware.rig import Rig
from eigendex_ros.hardware.settings import TopicSettings
from eigendex_ros.nodes.launching.supervisor import require_ros
from eigendex_ros.policy.contract import Contract


def step_device(
    rig: Rig, device: str, contract: Contract, joints: Collection[str], consent: Callable[[], None]
) -> list[JointResponse]:
    """`consent` is called after the checks and before any motor is enabled; it raises to refuse."""
    for joint in set(joints) - set(names := rig.joint_names(device)):
        raise unknown("joint", joint, names)
    settings, link = rig.devices[device], None
    with ExitStack() as resources:
        if isinstance(settings, TopicSettings):
            require_ros()
            from eigendex_ros.nodes.devices.topic_link import TopicLink
            from eigendex_ros.nodes.launching.standalone import spinning_node

            node = resources.enter_context(spinning_node("eigendex_response", hosts=rig.hosts))
            link = TopicLink(node, time.monotonic(), rig, device)
            link.connect()
        driver = link.driver if link else make_driver(rig, device)
        loop = resources.enter_context(DriverLoop(driver))
        for check in (*loop.checks(), *(link.checks() if link else ())):
            if not check.ok:
                raise Fault(f"{check.name}: {check.detail}")
        consent()
        loop.arm()
        return measure_response(loop, contract, joints)
