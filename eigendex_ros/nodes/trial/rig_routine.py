"""What happens on a rig between trials: re-arming, releasing, homing, and the last checks."""

import time
from collections.abc import Callable
from typing import Any

from eigendex_ros.errors import Fault
from eigendex_ros.nodes.core.conductor import Conductor, Interrupted, TrialFault
from eigendex_ros.nodes.core.inputs import LiveInputs
from eigendex_ros.nodes.core.protocol import Phase
from eigendex_ros.nodes.launching.graph import DRIVER_PREFIX, POLICY, POSE
from eigendex_ros.nodes.operator.operator_requests import Operator
from eigendex_ros.nodes.operator.terminal import Terminal
from eigendex_ros.trials.planning.plan import Trial
from eigendex_ros.trials.planning.rig_setup import age_limits

_FIND_OBJECT_S = 5.0
_REQUESTS: dict[str, Phase] = {"rearm": "arming", "release": "releasing", "home": "homing"}


class RigRoutine:
    def __init__(
        self, node: Conductor, inputs: LiveInputs, operator: Operator, terminal: Terminal
    ) -> None:
        self._node, self._inputs, self._operator, self._terminal = node, inputs, operator, terminal
        self._drivers = [name for name in node.followers if name.startswith(DRIVER_PREFIX)]

    def get_ready(self, trial: Trial) -> None:
        """Returns when the trial may start. Raises as `Conductor.check` does."""
        if self._node.plan.arguments.autostart:
            self._unattended(trial)
        while not (self._node.plan.arguments.autostart or self._attend(trial)):
            pass

    def wind_down(self) -> None:
        """After the last trial the robot may still hold the object, so the run stays."""
        while True:
            self._attend(None)

    def _unattended(self, trial: Trial) -> None:
        if fault := self.fault():
            raise Fault(f"{fault}; only an operator may re-arm, so the run ends")
        try:
            if self._of_drivers("gripping"):
                self._move("releasing")
            if self._of_drivers("hot"):
                self._terminal.say("Waiting for hot motors to cool.")
                self._wait(lambda: not self._of_drivers("hot"))
            self._start(trial)
        except TrialFault as error:
            if self._operator.stopped():
                raise Interrupted from None
            raise Fault(str(error)) from None

    def _attend(self, trial: Trial | None) -> bool:
        """Serves one request. Returns whether the trial may start."""
        title = f"Trial {trial.number} waits" if trial else "No trials remain"
        advice, requests = offer = self._offer(trial)
        request = self._operator.ask(
            f"{title}. {advice}", [*requests, "quit"], lambda: self._offer(trial) != offer
        )
        if request == "quit":
            raise Interrupted
        try:
            if request in _REQUESTS:
                self._move(_REQUESTS[request])
            elif request == "start" and trial:
                self._start(trial)
                return True
        except TrialFault as error:
            self._operator.refuse(error)
        self._node.agree("waiting")
        return False

    def _offer(self, trial: Trial | None) -> tuple[str, list[str]]:
        if fault := self.fault():
            return f"Remove this fault's cause, then re-arm: {fault}", ["rearm"]
        if self._of_drivers("gripping"):
            return "Take hold of the object, then release it.", ["release"]
        if not trial:
            return "Home the robot, or quit.", ["home"]
        # A start that waited for them would move the robot long after it was asked for.
        if hot := self._of_drivers("hot"):
            return f"The motors of {', '.join(hot)} are hot, and must cool first.", ["home"]
        return "Home the robot, which opens the hand; place the object; start.", ["home", "start"]

    def _start(self, trial: Trial) -> None:
        node = self._node
        self._move("homing")
        if self._of_drivers("hot"):
            raise TrialFault("the motors have become hot")
        self._move("placing")
        since_ns, deadline_s = node.now_ns(), time.monotonic() + _FIND_OBJECT_S
        ages = age_limits(node.plan, trial)

        def sees() -> bool:
            tick = self._inputs.newest()
            found = tick.pose and tick.pose.measured and tick.pose.stamp_ns > since_ns
            return bool(found) and not ages.old_pose(tick)

        self._wait(lambda: sees() or time.monotonic() > deadline_s)
        if not sees():
            tracker = node.peers[POSE].warning if POSE in node.peers else ""
            raise TrialFault(f"the object is not in view: {tracker or 'no fresh pose arrives'}")
        if node.plan.arguments.check_observation:
            node.announce("checking")
            self._wait(lambda: node.acknowledged(POLICY) or time.monotonic() > deadline_s + 2)
            if not node.acknowledged(POLICY):
                raise TrialFault("the policy gets no fresh joint states or pose")
            if failed := node.failed_checks([POLICY]):
                raise TrialFault(f"{failed}; check_observation:=false overrides this")

    def _move(self, phase: Phase) -> None:
        node = self._node
        node.announce(phase)
        self._wait(lambda: all(map(node.acknowledged, node.followers)))

    def _wait(self, done: Callable[[], bool]) -> None:
        self._node.wait_for(lambda: self._operator.stopped() or done())
        if self._operator.stopped():
            raise TrialFault("stopped")

    def _of_drivers(self, key: str) -> dict[str, Any]:
        values = {name: self._node.peers[name].values.get(key) for name in self._drivers}
        return {name: value for name, value in values.items() if value}

    def fault(self) -> str:
        """What the drivers have latched, or nothing."""
        return "; ".join(f"{name}: {text}" for name, text in self._of_drivers("fault").items())
