"""A node that follows the referee's stages."""

from dataclasses import asdict

from eigendex_ros.errors import EigendexError, Fault
from eigendex_ros.hardware.device import Check
from eigendex_ros.nodes.core import qos
from eigendex_ros.nodes.core.base import GraphNode, Launch
from eigendex_ros.nodes.core.protocol import STAGE, Stage
from eigendex_ros.trials.planning.plan import Trial


class Follower(GraphNode):
    """An EigendexError in `enter`, `poll` or a callback ends the trial as a fault."""

    def __init__(self, launch: Launch) -> None:
        super().__init__(launch)
        self.stage, self._staged_s = Stage(), 0.0
        self.listen(STAGE, qos.LATCHED, self._on_stage)

    @property
    def trial(self) -> Trial:
        return self.plan.trial(self.stage.trial)

    @property
    def running(self) -> bool:
        return self.stage.phase == "running" and not self.status.fault

    def enter(self) -> None:
        """Called when `stage` has changed."""

    def ready(self) -> bool:
        """Whether the stage's work is done, so that the referee may go on."""
        return True

    def poll(self) -> float:
        """Called between callbacks. Returns how long it may be until the next call."""
        return 1.0

    def leave(self, reason: str) -> None:
        """Called last, on every way out. `reason` is empty if the run ended in order."""

    def unheard_s(self, peer: str) -> float:
        """For how long `peer` has been silent, within this stage."""
        return self.awake_s - max(self._heard_s.get(peer, 0.0), self._staged_s)

    def show_checks(self, *checks: Check) -> None:
        """They go out with the status, until a trial runs."""
        self.status.values["checks"] = [asdict(check) for check in checks]

    def fail(self, error: EigendexError) -> None:
        if not self.status.fault:
            self.status.fault = str(error)
            self.report()

    def run(self) -> int:
        reason, wait_s = f"the {self.launch.name} node failed", 0.0
        try:
            while self.stage.phase != "finished":
                if silence := self.silence(self.launch.job.leader):
                    if self.status.stopping and not self.stage.trial:
                        break  # Stopped during start-up.
                    reason = silence
                    raise Fault(silence)
                try:
                    self.spin(wait_s)
                    wait_s = 1.0  # In case `poll` raises.
                    wait_s = self.poll()
                except EigendexError as error:
                    self.fail(error)
                try:
                    if not self.status.done and self.ready():
                        self.status.done = True
                        self.report()
                except EigendexError as error:
                    self.fail(error)
            reason = ""
        finally:
            self.leave(reason)
        return 0

    def _on_stage(self, data: bytes) -> None:
        self.stage, self._staged_s = Stage.decode(data), self.awake_s
        self.status.stage, self.status.done = self.stage.key, False
        if self.stage.phase not in ("running", "ended") and not self.status.fatal:
            self.status.fault = ""  # A cause that persists is reported again.
        if self.stage.phase == "running":
            self.status.values.pop("checks", None)
        self.enter()
