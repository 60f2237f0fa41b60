"""A driver node that notes when it has each command, and saves that beside the logs."""

import runpy
import time

import numpy as np

from eigendex_ros.nodes.devices import driver_node
from eigendex_ros.nodes.launching.graph import POLICY
from eigendex_ros.trials.log.messages import header_stamp_ns


class TimedDriver(driver_node.DriverNode):
    _heard: list[tuple[int, int]] = []  # noqa: RUF012 - One driver a process.

    def ready(self) -> bool:
        """The referee does not know of a plain node, so this waits for it."""
        return bool(POLICY in self.launch.job.followers or self._heard) and super().ready()

    def leave(self, reason: str) -> None:
        super().leave(reason)
        np.save(self.plan.arguments.log_dir / self.launch.name, self._heard)

    def _on_command(self, data: bytes) -> None:
        super()._on_command(data)
        self._heard.append((header_stamp_ns(data), time.time_ns()))


if __name__ == "__main__":
    driver_node.DriverNode = TimedDriver
    runpy.run_module("eigendex_ros.nodes.main", run_name="__main__")
