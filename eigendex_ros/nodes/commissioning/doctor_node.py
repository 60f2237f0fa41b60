"""Leads a graph in which nothing can move, and writes down every node's checks."""

import json
import time
from dataclasses import asdict

from eigendex_ros.errors import Fault
from eigendex_ros.hardware.device import Check
from eigendex_ros.nodes.core.conductor import Conductor, Interrupted, TrialFault
from eigendex_ros.nodes.launching.graph import DOCTOR_REPORT, POLICY, POSE

_OBSERVE_S = 4.0


class DoctorNode(Conductor):
    def run(self) -> int:
        own: list[Check] = []
        try:
            self.agree("starting")
            own.append(Check("graph", True, f"{', '.join(self.followers)} answer over DDS"))
            if POLICY in self.followers and not self.failed_checks():
                self._observe()
        except (Fault, TrialFault) as error:
            own.append(Check("observation" if self.stage.trial else "graph", False, str(error)))
        except Interrupted:
            own.append(Check("graph", False, "stopped by a signal, or by the error above"))
        self.announce("finished")
        checks = [asdict(check) for check in (*self.checks(self.followers), *own)]
        (self.launch.job.folder / DOCTOR_REPORT).write_text(json.dumps(checks))
        self.linger()
        return 0

    def _observe(self) -> None:
        self.agree("waiting", trial=1)
        self.announce("checking")
        deadline_s = time.monotonic() + _OBSERVE_S
        self.wait_for(lambda: self.acknowledged(POLICY) or time.monotonic() > deadline_s)
        if not self.acknowledged(POLICY):
            tracker = self.peers[POSE].warning if POSE in self.peers else ""
            raise Fault(f"there is none to compare: {tracker or 'no fresh joint states or pose'}")
