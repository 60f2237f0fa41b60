"""One device of a rig, behind its guard. Its control loop has a thread of its own."""

import time
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack

from eigendex_ros.errors import EigendexError, Fault
from eigendex_ros.hardware.device import Check, Reading
from eigendex_ros.hardware.factory import make_driver
from eigendex_ros.hardware.loop import DriverLoop
from eigendex_ros.hardware.settings import AllegroSettings, LeapSettings, TopicSettings
from eigendex_ros.nodes.core import priority, qos
from eigendex_ros.nodes.core.base import Launch
from eigendex_ros.nodes.core.follower import Follower
from eigendex_ros.nodes.core.protocol import MOVING_PHASES, Stage
from eigendex_ros.nodes.devices.topic_link import TopicLink
from eigendex_ros.nodes.launching.graph import DRIVER_PREFIX, EMULATOR
from eigendex_ros.samples import JointSample
from eigendex_ros.trials.log import messages
from eigendex_ros.trials.planning.rig_setup import rig_of

_PUBLISH_EVERY_S = 0.0075  # Each state wakes four Python nodes, so 333 Hz is thinned to 111.
_STATUS_EVERY_S = 0.025
_URGENT = ("mode", "fault", "late", "hot")  # A change is reported ahead of the heartbeat.


class DriverNode(Follower):
    def __init__(self, launch: Launch) -> None:
        super().__init__(launch)
        rig, self._device = rig_of(self.plan), launch.name.removeprefix(DRIVER_PREFIX)
        assert rig
        settings, self._emulated = rig.devices[self._device], rig.emulated
        folder, dry_run = launch.job.folder if rig.emulated else None, self.plan.arguments.dry_run
        self._link = None
        if isinstance(settings, TopicSettings):
            self._link = TopicLink(self, launch.joined_s, rig, self._device, folder, dry_run)
            driver = self._link.driver
        else:
            driver = make_driver(rig, self._device, folder, dry_run)
        self._loop, self._resources = DriverLoop(driver, self._publish), ExitStack()
        self._worker = ThreadPoolExecutor(1)  # Requests block, and this thread must keep spinning.
        self._work: Future[None] | None = None
        self._open = self._halted = False
        self._published_s = self._status_at_s = 0.0
        self._unwatched_s = rig.input_age.pose_s
        self._wake = self.create_guard_condition(lambda: None).trigger
        self._send_state = self.sender(messages.JOINT_STATES, qos.LIVE)
        self.listen(messages.JOINT_COMMANDS, qos.NEWEST, self._on_command)
        if driver.guard.clearance and len(rig.devices) > 1:
            self.listen(messages.JOINT_STATES, qos.SENSOR, self._on_other_joints)
        self._promote_loop, self._own_checks = False, []
        if not isinstance(settings, LeapSettings):  # Dynamixel's SDK spins, and would starve us.
            # The Allegro's watchdog needs it too. A closed SDK's threads might spin.
            inherited = isinstance(settings, AllegroSettings)
            granted = priority.run_first(priority.DRIVER, inherited=inherited)
            self._promote_loop = granted and not inherited
            self._own_checks = [priority.scheduling_check(self._device, granted)]

    def enter(self) -> None:
        if self._open and self.stage.phase not in (*MOVING_PHASES, "running"):
            self._hold_now()
        if self._open and self.stage.phase != "running":
            self._work = self._worker.submit(self._carry_out, self.stage)

    def ready(self) -> bool:
        if self._work is None or not self._work.done() or self._work.exception():
            return False  # A refused move must be reported as a fault before it counts as done.
        self._refresh()
        return self.status.values.get("mode") not in ("arming", "moving")

    def poll(self) -> float:
        if self._work is None:
            if not self._emulated or EMULATOR in self.peers:
                self._work = self._worker.submit(self._connect)
        elif self._work.done() and (error := self._work.exception()):
            self._work = self._worker.submit(lambda: None)
            raise error
        if self._open and not self._halted and (self.status.stopping or self.orphaned):
            self._halted = True  # Without waiting for a referee that may be gone.
            self._hold_now()
        if time.monotonic() >= self._status_at_s:
            self._refresh()
        leader = self.launch.job.leader
        moving = self.stage.phase in MOVING_PHASES and not (self.status.done or self.status.fault)
        if moving and self.unheard_s(leader) > self._unwatched_s:
            self.fail(
                Fault(f"the {leader} node fell silent, so nobody could have stopped the move")
            )
            self._work = self._worker.submit(self._loop.hold)
        return _STATUS_EVERY_S

    def leave(self, reason: str) -> None:
        self._halted = True
        self._worker.shutdown(cancel_futures=True)  # It has nothing that waits for a motion.
        self._resources.close()

    def _hold_now(self) -> None:
        """Not behind the worker's queue, and reported by the next `poll`."""
        self._loop.hold()
        self._status_at_s = 0.0

    def _connect(self) -> None:
        try:
            if self._link:
                self._link.connect(lambda: self._halted)
            self._resources.enter_context(self._loop)
            if self._promote_loop:
                priority.run_first(priority.DRIVER, [self._loop.thread_id])
            # The checks take timings, which the other nodes' start-up would spoil.
            while not (self._halted or self.everyone_started):
                time.sleep(0.02)
            topics = self._link.checks() if self._link else ()
            self.show_checks(*self._loop.checks(), *topics, *self._own_checks)
            self._open = True
        except EigendexError as error:
            link = self._link
            detail = link.state.silence() if link and not link.state.heard else str(error)
            self.show_checks(Check(self._device, False, detail.removeprefix(f"{self._device}: ")))

    def _carry_out(self, stage: Stage) -> None:
        """On the worker. A request that a later stage has overtaken must move nothing."""
        loop = self._loop

        def wanted() -> bool:
            return self.stage is stage and not (self._halted or self.status.fault)

        if stage.phase not in (*MOVING_PHASES, "preparing"):
            loop.hold()
            return
        trial = self.plan.trial(stage.trial)
        contract = trial.contract
        start_rad = dict(zip(contract.joint_names, contract.start_rad, strict=True))
        if wanted() and (stage.phase == "arming" or loop.status().mode == "off"):
            loop.arm()
        if wanted() and stage.phase == "releasing":
            loop.release(start_rad)
        elif wanted() and stage.phase == "homing":
            loop.home(start_rad)
        elif wanted() and stage.phase == "preparing":
            loop.start(trial.id, 1 / contract.rate_hz)

    def _refresh(self) -> None:
        self._status_at_s = time.monotonic() + _STATUS_EVERY_S
        if not self._open:
            return
        # First, or a fault that the worker clears meanwhile would be taken for a new one.
        rearming = self.stage.phase == "arming" and not (self._work and self._work.done())
        status, values = self._loop.status(), self.status.values
        news = any(values.get(key) != getattr(status, key) for key in _URGENT)
        values.update(vars(status))
        self.status.warning = "hot" if status.hot else "holding: no command" if status.late else ""
        if status.fault and not self.status.fault and not rearming:
            self.fail(Fault(status.fault))
        elif news:
            self.report()

    def _publish(self, reading: Reading) -> None:
        """On the driver's thread. The stamp is that of the measurement."""
        now_s = time.monotonic()
        if self._loop.driver.guard.late and not self.status.values.get("late"):
            self._status_at_s = 0.0
            self._wake()
        if now_s - self._published_s >= _PUBLISH_EVERY_S:
            self._published_s = now_s
            stamp_ns = time.time_ns() - round((now_s - reading.stamp_s) * 1e9)
            joints = JointSample(stamp_ns, self._loop.joint_names, reading.q_rad, reading.qd_rad_s)
            self._send_state(messages.encode_joints(joints))

    def _on_command(self, data: bytes) -> None:
        command, source = messages.decode_joints(data)
        self._loop.command(
            command.names, command.q_rad, (time.time_ns() - command.stamp_ns) / 1e9, source
        )

    def _on_other_joints(self, data: bytes) -> None:
        joints = messages.decode_joints(data)[0]
        if joints.names != self._loop.joint_names:
            self._loop.observe(joints.names, joints.q_rad)
