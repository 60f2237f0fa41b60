"""The Sharpa Wave hand, through its maker's `sharpa` module."""

import ctypes
import sys
import time
from contextlib import suppress
from importlib.machinery import PathFinder
from importlib.util import module_from_spec
from pathlib import Path
from typing import Any

import numpy as np

from eigendex_ros.errors import Fault, one_line
from eigendex_ros.hardware.device import Check, Reading, VelocityEstimator
from eigendex_ros.hardware.settings import SharpaSettings

FAULTS = {
    0x0343: "overheating",
    0x0351: "a motor offline",
    0x0240: "undervoltage",
    0x0640: "a cooling failure",
    0x0280: "overcurrent",
    0x0183: "a hung motion thread",
    0x0603: "over 90 C",
}
HEAT_WARNINGS_C = {0x0601: 70.0, 0x0602: 80.0}  # The SDK gives no finer temperature.
_LIMIT_WARNINGS = (0x0501, 0x0502, 0x0503)
_DISCOVERY_S, _FIRST_STATE_S, _ENABLE_S = 3.0, 1.0, 0.1
_HEALTH_S = 0.25
_UNANSWERED_RAD = 0.1


def preload_libfmt() -> None:
    """Call before importing rclpy: on Humble, the SDK's newer libfmt otherwise crashes it."""
    with suppress(OSError):  # Only Humble's Ubuntu has this version.
        ctypes.CDLL("libfmt.so.8", ctypes.RTLD_GLOBAL)


class Sharpa:
    """Its safe action is to send nothing more, so that a tool stays in the hand."""

    range_rad: np.ndarray | None = None

    def __init__(self, settings: SharpaSettings, joint_names: tuple[str, ...]) -> None:
        self._settings, self._names = settings, joint_names
        self.temperatures_c = np.full(len(joint_names), np.nan)
        self.round_trip_s: float | None = None
        self.silence = "the hand's joint packets have stopped; check its power and cable"
        self._manager: Any = None
        self._hand: Any = None
        self._velocity = VelocityEstimator()
        self._packet: object = None
        self._target_rad = self._answered_rad = np.zeros(len(joint_names))
        self._health_due_s = -np.inf

    def open(self) -> None:
        self._sdk = _import_sdk(self._settings.sdk_path)
        try:
            self._manager = self._sdk.SharpaWaveManager.get_instance()
            self._serial = self._discover()
            self._hand = self._manager.connect(self._serial)
        except (RuntimeError, OSError) as error:
            raise Fault(f"cannot connect ({one_line(error)}); close Sharpa's Pilot app") from None
        if not self._call("start"):
            raise Fault(f"hand {self._serial} did not start; switch it off and on")
        deadline_s = time.monotonic() + _FIRST_STATE_S
        while self._call("get_joint_position_degree")[0].code != 0:
            if time.monotonic() > deadline_s:
                raise Fault(self.silence)
            time.sleep(0.02)

    def checks(self) -> list[Check]:
        settings = self._settings
        detail = (
            f"left Sharpa Wave {self._serial}; speed {settings.speed_coeff:g}, current "
            f"{settings.current_coeff:g}, interpolation {'on' if settings.interpolate else 'off'}"
        )
        health = "readable" if hasattr(self._hand, "get_fault_code") else "not offered by this SDK"
        return [Check("identity", True, detail), Check("fault codes", True, health)]

    def read(self, now_s: float) -> Reading | None:
        if now_s >= self._health_due_s:
            self._health_due_s = now_s + _HEALTH_S
            self._check_health()
        state = self._call("get_states")
        q_rad = np.array(state.angles, dtype=float)
        if q_rad.shape != (len(self._names),) or not np.isfinite(q_rad).all():
            return None
        # After a cable loss the SDK may go on returning its last packet, with no error.
        packet = getattr(state, "sequence", q_rad.tobytes())
        if packet != self._packet:
            self._packet, self._answered_rad = packet, self._target_rad
        elif (
            hasattr(state, "sequence")
            or np.abs(self._target_rad - self._answered_rad).max() > _UNANSWERED_RAD
        ):
            return None
        qd_rad_s = np.array(getattr(state, "velocities", ()), dtype=float)
        estimate_rad_s = self._velocity.update(q_rad, now_s)
        # A field of exact zeros is one that the firmware does not fill.
        if qd_rad_s.shape != q_rad.shape or not (np.isfinite(qd_rad_s).all() and qd_rad_s.any()):
            qd_rad_s = estimate_rad_s
        return Reading(now_s, q_rad, qd_rad_s)

    def enable(self) -> None:
        self._check_health()
        self._set_coefficients()
        self._checked("set_control_source", self._sdk.ControlSource.SDK)
        error, q_deg = self._call("get_joint_position_degree")
        if error.code != 0 or not np.isfinite(q_deg).all():
            raise Fault(self.silence)
        q_rad = self._answered_rad = np.radians(q_deg)
        # Setting the mode powers the motors, so the old goal must be gone first. A hand that is
        # off may refuse this, and gets it again within the 70 ms that it takes to come on.
        self._call("set_joint_position", q_rad.tolist(), False)
        self._checked("set_control_mode", self._sdk.ControlMode.POSITION)
        self.write(q_rad)
        self._set_coefficients()  # The maker sets them after the mode, which may reset them.
        time.sleep(_ENABLE_S)

    def write(self, q_target_rad: np.ndarray) -> None:
        self._target_rad, start_s = q_target_rad, time.monotonic()
        self._checked("set_joint_position", q_target_rad.tolist(), self._settings.interpolate)
        self.round_trip_s = time.monotonic() - start_s

    def make_safe(self) -> None:
        pass

    def close(self) -> None:
        with suppress(Fault):
            if self._hand is not None:
                self._call("stop")
        with suppress(RuntimeError, OSError):
            if self._manager is not None:
                self._manager.disconnect_all()

    def _set_coefficients(self) -> None:
        self._checked("set_speed_coeff", self._settings.speed_coeff)
        self._checked("set_current_coeff", self._settings.current_coeff)

    def _discover(self) -> str:
        sdk, wanted, deadline_s = self._sdk, self._settings.serial, time.monotonic() + _DISCOVERY_S
        while True:
            hands = {
                info.sn: "left" if info.hand_side == sdk.HandSide.LEFT else "right"
                for info in self._manager.get_all_devices()
                if info.device_type == sdk.DeviceType.HAND
            }
            left = [sn for sn, side in hands.items() if side == "left" and wanted in (None, sn)]
            if len(left) == 1:
                return left[0]
            if left or wanted in hands or time.monotonic() > deadline_s:
                found = ", ".join(f"{sn} ({side})" for sn, side in hands.items()) or "none"
                raise Fault(
                    f"expected one left hand{f' with serial {wanted}' if wanted else ''}, found "
                    f"{found}; check power, this machine's 192.168.10.x address, and serial"
                )
            time.sleep(0.05)

    def _check_health(self) -> None:
        if not hasattr(self._hand, "get_fault_code"):
            return
        temperatures_c = np.full(len(self._names), np.nan)
        for key, joints in self._call("get_fault_code").items():
            code = int(key)
            if code in HEAT_WARNINGS_C:
                temperatures_c[list(joints) or slice(None)] = HEAT_WARNINGS_C[code]
            elif code and code not in _LIMIT_WARNINGS:
                where = ", ".join(self._names[i] for i in joints) or "the hand"
                raise Fault(f"{where} reports {FAULTS.get(code, 'a fault')} ({code:#06x})")
        self.temperatures_c = temperatures_c

    def _call(self, method: str, *arguments: object) -> Any:
        try:
            return getattr(self._hand, method)(*arguments)
        except (RuntimeError, OSError) as error:
            raise Fault(f"the SDK's {method} failed: {one_line(error)}") from None

    def _checked(self, method: str, *arguments: object) -> None:
        error = self._call(method, *arguments)
        if error.code != 0:  # The Error itself is true on success.
            raise Fault(f"the SDK's {method} failed with code {error.code}: {error.message}")


def _import_sdk(folder: Path) -> Any:
    """From this folder only, so that a rehearsal can never pick up the real module."""
    spec = PathFinder.find_spec("sharpa", [str(folder)])
    if spec is None or spec.loader is None:
        raise Fault(f"no sharpa module in {folder}; install the Sharpa Wave SDK, or set sdk_path")
    try:
        sys.modules["sharpa"] = module = module_from_spec(spec)
        spec.loader.exec_module(module)
    except ImportError as error:
        raise Fault(f"the Sharpa SDK does not load ({one_line(error)}); reinstall it") from None
    return module
