"""The robot host's end of the link: hands the run to the camera host, and watches over it."""

import time

from eigendex_ros.errors import EigendexError, Fault
from eigendex_ros.hardware.device import Check
from eigendex_ros.nodes.core import qos
from eigendex_ros.nodes.core.base import Launch
from eigendex_ros.nodes.core.clock_steps import wall_offset_ns
from eigendex_ros.nodes.core.follower import Follower
from eigendex_ros.nodes.link import timing
from eigendex_ros.nodes.link.offer import Offer
from eigendex_ros.nodes.link.session import Farewell, call_camera_host
from eigendex_ros.trials.planning.rig_setup import rig_of

_PATIENCE_SHARE = 0.7  # Of the time that the referee waits for a pose, so that we name the cause.


class LinkNode(Follower):
    def __init__(self, launch: Launch) -> None:
        super().__init__(launch)
        rig = rig_of(self.plan)
        assert rig and rig.camera_host
        self._ages, self._timing = rig.input_age, timing.LinkTiming()
        self._ping_at_s = self._echo_s = self._timely_s = self._trip_s = 0.0
        self._quiet_pings = self._their_wall_offset_ns = 0
        self._ping = self.sender(timing.PING, qos.SENSOR)
        self.listen(timing.ECHO, qos.SENSOR, self._on_echo)
        offer = Offer.pack(launch.job, self.get_namespace())
        self._session = call_camera_host(rig.camera_host)
        self._session.send(offer)

    def enter(self) -> None:
        self._timely_s = self.awake_s  # The pose node may have been busy with the stage before.

    def ready(self) -> bool:
        return self._quiet_pings >= timing.WINDOW

    def poll(self) -> float:
        if (now_s := time.monotonic()) >= self._ping_at_s:
            self._ping_at_s = now_s + timing.PING_EVERY_S
            self._send_ping()
            self._check_session()
            if self.running:
                self._check_echoes()
        return self._ping_at_s - time.monotonic()

    def leave(self, reason: str) -> None:
        self._session.close()

    def _send_ping(self) -> None:
        offsets_ns = []
        if best := self._timing.best:
            offsets_ns.append(wall_offset_ns() - best.ahead_ns)
            self._show(best, (self._their_wall_offset_ns - offsets_ns[0]) / 1e9)
        self._timing.pinged(now_ns := time.monotonic_ns())
        self._ping(timing.encode_times(now_ns, *offsets_ns))

    def _show(self, best: timing.Echo, ahead_s: float) -> None:
        link = self._timing
        self.status.values.update(
            round_trip_s=link.round_trip_s, loss=link.loss, clock_ahead_s=ahead_s
        )
        self._quiet_pings += self.everyone_started  # Start-up would spoil the timings.
        if self._quiet_pings == timing.WINDOW:
            detail = (
                f"the camera host's is {ahead_s:+.4f} s from this one; stamps are corrected, "
                f"to within {best.round_trip_ns / 2e6:.1f} ms"
            )
            self.show_checks(*link.checks(self._ages.pose_s), Check("link: clocks", True, detail))

    def _on_echo(self, data: bytes) -> None:
        now_ns = time.monotonic_ns()
        sent_ns, theirs_ns, self._their_wall_offset_ns = timing.decode_times(data)
        self._timing.echoed(sent_ns, theirs_ns, now_ns)
        self._echo_s, self._trip_s = self.awake_s, (now_ns - sent_ns) / 1e9
        if self._trip_s / 2 < self._ages.pose_s:
            self._timely_s = self.awake_s

    def _check_session(self) -> None:
        if not self.status.fatal and self._session.has_news():
            try:
                reason = f"{self._session.peer}: {self._session.receive(Farewell).reason}"
            except EigendexError as error:
                reason = str(error)
            self.status.fault, self.status.fatal = "", True
            raise Fault(reason)

    def _check_echoes(self) -> None:
        limit_s, peer = _PATIENCE_SHARE * self._ages.fault_after_s, self._session.peer
        if self.awake_s - self._timely_s <= limit_s:
            return
        if self._echo_s > self._timely_s:
            raise Fault(
                f"a round trip to {peer} takes {self._trip_s:.2f} s, so poses come too late"
            )
        raise Fault(
            f"nothing has come from {peer} for {limit_s:g} s; the link is cut, or it is down"
        )
