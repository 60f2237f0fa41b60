"""Every device of a rig, emulated in front of one world."""

import os
import select
import threading
import time
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from eigendex_ros.emulators.allegro import AllegroEmulator
from eigendex_ros.emulators.joints import Emulator, Joints
from eigendex_ros.emulators.lbr import LbrEmulator
from eigendex_ros.emulators.leap import LeapEmulator
from eigendex_ros.emulators.sharpa import SharpaEmulator
from eigendex_ros.errors import Fault, InputError, one_line, unknown
from eigendex_ros.geometry import WXYZ_FROM_XYZW
from eigendex_ros.hardware.rig import Rig
from eigendex_ros.hardware.settings import AllegroSettings, TopicSettings
from eigendex_ros.hardware.setups import ARMS
from eigendex_ros.policy.contract import Contract
from eigendex_ros.shapes import Body, Box
from eigendex_ros.sim.world import World

# Each divides its devices' cycle, and is about the robot model's own.
_STEP_S = {"iiwa14-sharpa": 0.005, "allegro": 0.003, "leap": 0.002}
_OWN_HAND_STEP_S = 0.0025
_MAX_CATCH_UP_S = 0.05  # Time beyond this is dropped, as if the world had paused.
_IDLE_S = 0.02
_HOLDING_S = 0.05  # A target that has not changed for this long is being held.
_FLOOR_M = -1.0


@dataclass(frozen=True)
class Safety:
    safe: bool
    since_s: float | None  # On the host's clock. None if unsafe, or never yet driven.


class EmulatorHost:
    """Device `name` appears at `folder/name`. A thread answers the clients.

    With `realtime` the clock is `time.monotonic()`; without, it moves only in `advance`.
    """

    def __init__(
        self,
        rig: Rig,
        contract: Contract,
        body: Body,
        furniture: Sequence[Box],
        object_pose: np.ndarray,
        folder: Path,
        realtime: bool = True,
    ) -> None:
        if rig.robot != contract.robot:
            raise InputError(f"the rig has {rig.robot}, but the policy is for {contract.robot}")
        self.world = World(contract, body, furniture)
        self.step_s = self.world.model.opt.timestep = _STEP_S.get(rig.robot, _OWN_HAND_STEP_S)
        self.world.reset(contract.start_rad, object_pose)
        self.devices: dict[str, Any] = {}
        self.lock = threading.RLock()
        self.now_s = self._due_s = 0.0
        self._rig, self._folder, self._realtime = rig, folder, realtime
        self._control = contract.start_rad
        self._closing, self._failure = False, ""
        self._resources = ExitStack()

    def __enter__(self) -> "EmulatorHost":
        self._folder.mkdir(parents=True, exist_ok=True)
        with ExitStack() as resources:
            for name in self._rig.devices:
                self.devices[name] = self._emulator(name)
                resources.callback(self.devices[name].close)
            self._inputs = {fd: d for d in self.devices.values() if (fd := d.fileno()) is not None}
            self._wake, wake = os.pipe()
            resources.callback(os.close, self._wake)
            if self._realtime:
                self.now_s = self._due_s = time.monotonic()
            thread = threading.Thread(target=self._serve, name="emulators", daemon=True)
            thread.start()
            resources.callback(thread.join, 5)
            resources.callback(os.close, wake)
            self._resources = resources.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._closing = True
        self._resources.close()

    @property
    def object_pose(self) -> np.ndarray:
        """Raises Fault if the emulation has stopped."""
        if self._failure:
            raise Fault(f"the emulator stopped: {self._failure}")
        with self.lock:
            return self.world.object_pose

    @property
    def q_rad(self) -> np.ndarray:
        """In the order of `world.joint_names`."""
        with self.lock:
            return self.world.q_rad

    def place_object(self, pose: np.ndarray) -> None:
        """At rest; it then falls and settles as time passes."""
        with self.lock:
            self.world.data.qpos[-7:] = [*pose[:3], *pose[3:][WXYZ_FROM_XYZW]]
            self.world.data.qvel[-6:] = 0

    def inject(self, name: str, **switches: Any) -> None:
        """Sets a device's switches and faults by name."""
        if name not in self.devices:
            raise unknown("device", name, self.devices)
        device = self.devices[name]
        valid = [key for key in vars(device) if key[0] != "_" and key not in ("joints", "on_state")]
        for key in switches.keys() - valid:
            raise unknown("switch", key, valid)
        with self.lock:
            vars(device).update(switches)

    def safety(self) -> dict[str, Safety]:
        """Allegro: servo off. LEAP: torque off or watchdog tripped. Others: target unchanging."""
        found = {}
        with self.lock:
            self._receive()
            for name, device in self.devices.items():
                since_s = device.driven_until_s()
                wait_s = 0.0 if isinstance(device, AllegroEmulator | LeapEmulator) else _HOLDING_S
                safe = since_s < np.inf and (not wait_s or self.now_s - since_s >= wait_s)
                found[name] = Safety(safe, since_s if safe and since_s > -np.inf else None)
        return found

    def advance(self, duration_s: float) -> None:
        """Hears what has been sent, then steps the world."""
        with self.lock:
            self._receive()
            self._due_s += duration_s
            self._catch_up()

    def _catch_up(self) -> None:
        while self.now_s + self.step_s <= self._due_s + 1e-9:
            for device in self.devices.values():
                device.step(self.now_s, self.step_s)
            self.world.step(self._control, self.step_s)
            self.now_s += self.step_s
        if self.world.data.qpos[-5] < _FLOOR_M:  # There is no floor, and it would fall for ever.
            self.world.data.qpos[-5], self.world.data.qvel[-6:] = _FLOOR_M, 0

    def _receive(self) -> None:
        while ready := select.select(list(self._inputs), [], [], 0)[0]:
            for fd in ready:
                self._inputs[fd].receive(time.monotonic() if self._realtime else self.now_s)

    def _serve(self) -> None:
        try:
            while not self._closing:
                wait_s = self.now_s + self.step_s - time.monotonic() if self._realtime else _IDLE_S
                select.select([*self._inputs, self._wake], [], [], max(wait_s, 0))
                with self.lock:
                    self._receive()
                    if self._realtime:
                        self._due_s = time.monotonic()
                        self.now_s = max(self.now_s, self._due_s - _MAX_CATCH_UP_S)
                        self._catch_up()
        except Exception as error:
            self._failure = one_line(error)
            raise

    def _emulator(self, name: str) -> Emulator:
        rig, path = self._rig, self._folder / name
        settings = rig.devices[name]
        joints = Joints(self.world, rig.robot, rig.joint_names(name), self._control)
        if isinstance(settings, TopicSettings):
            arm = ARMS.get(rig.robot)
            rated = dict(zip(arm.joint_names, arm.rated_speed_rad_s, strict=True)) if arm else {}
            rated_rad_s = np.array([rated.get(joint, np.inf) for joint in joints.names])
            return LbrEmulator(joints, tuple(settings.joints.values()), rated_rad_s)
        if os.path.lexists(path):
            raise InputError(f"{path} exists; choose another folder for the emulator")
        if isinstance(settings, AllegroSettings):
            return AllegroEmulator(joints, path, settings.version)
        return (LeapEmulator if settings.driver == "leap" else SharpaEmulator)(joints, path)
