"""Small steps on a real device, and how they compare with the same steps on another servo."""

import time
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from eigendex_ros.errors import Fault
from eigendex_ros.hardware.loop import DriverLoop
from eigendex_ros.hardware.safety.limits import Limits

STEP_S = 0.8
_ARM_STEP_RAD, _HAND_STEP_RAD = 0.02, 0.1
_POLL_S, _COMMAND_PERIOD_S = 0.004, 0.1
_RISE = (0.1, 0.7)  # Of the step. Friction keeps a soft servo from reaching the usual 0.9.
_SCALES = (0.5, 2.0)  # Change gains this much at most, then measure again.
_RINGING = 0.1
_SOURCE = "response"


@dataclass(frozen=True)
class Step:
    joint: str
    size_rad: float


@dataclass(frozen=True)
class Response:
    delay_s: float | None  # To a tenth of the step. None: it never got there.
    rise_s: float | None  # From a tenth to seven tenths.
    overshoot: float  # Both as shares of the step.
    reached: float


@dataclass(frozen=True)
class JointResponse:
    joint: str
    measured: Response
    trained: Response
    kp_scale: float | None  # Multiply the device's gains by these. None: the joint did not follow.
    kd_scale: float | None


def plan_steps(limits: Limits, q_rad: np.ndarray) -> list[Step]:
    """One step for each joint, towards the side that has more room."""
    size_rad = np.where(limits.is_arm, _ARM_STEP_RAD, _HAND_STEP_RAD)
    up_rad, down_rad = limits.upper_rad - q_rad, q_rad - limits.lower_rad
    size_rad = np.where(
        up_rad >= down_rad, np.minimum(size_rad, up_rad), -np.minimum(size_rad, down_rad)
    )
    steps = map(Step, limits.joint_names, size_rad.tolist())
    return [step for step in steps if abs(step.size_rad) >= _ARM_STEP_RAD / 2]


def record_step(
    loop: DriverLoop,
    rest_rad: np.ndarray,
    step: Step,
    clock: Callable[[], float] = time.monotonic,
    sleep: Callable[[float], None] = time.sleep,
) -> Response:
    """Steps one joint of a holding device out from `rest_rad`, and back. Raises Fault."""
    index = loop.joint_names.index(step.joint)
    stepped_rad = rest_rad + step.size_rad * (np.arange(len(rest_rad)) == index)
    traces = []
    loop.start(_SOURCE, _COMMAND_PERIOD_S)
    try:
        for target_rad in (stepped_rad, rest_rad):
            start_s, trace = clock(), {}
            while clock() - start_s < STEP_S:
                assert loop.reading
                trace[max(loop.reading.stamp_s - start_s, 0.0)] = loop.reading.q_rad[index]
                loop.command(loop.joint_names, target_rad, 0.0, _SOURCE)
                sleep(_POLL_S)
            traces.append(trace)
    finally:
        loop.hold()
    if fault := loop.status().fault:
        raise Fault(f"while stepping {step.joint}: {fault}")
    return describe(np.array(list(traces[0])), np.array(list(traces[0].values())), step)


def describe(t_s: np.ndarray, q_rad: np.ndarray, step: Step) -> Response:
    """`t_s` counts from the command, and the first sample is from before it."""
    share = (q_rad - q_rad[0]) / step.size_rad

    def crossing_s(level: float) -> float | None:
        i = int((share >= level).argmax())
        return float(np.interp(level, share[i - 1 : i + 1], t_s[i - 1 : i + 1])) if i else None

    low_s, high_s = map(crossing_s, _RISE)
    rise_s = None if low_s is None or high_s is None else high_s - low_s
    return Response(low_s, rise_s, max(float(share.max()) - 1, 0.0), float(share[-1]))


def suggest(joint: str, measured: Response, trained: Response) -> JointResponse:
    """A damped servo's rise time goes as kd/kp; ringing asks for damping first."""
    if measured.delay_s is None or not trained.rise_s:
        return JointResponse(joint, measured, trained, None, None)
    kp_scale = float(np.clip((measured.rise_s or np.inf) / trained.rise_s, *_SCALES))
    if measured.overshoot > trained.overshoot + _RINGING:
        return JointResponse(joint, measured, trained, min(kp_scale, 1.0), 1.5)
    return JointResponse(joint, measured, trained, kp_scale, 1.0)
