"""Real drivers in front of the emulators, on the emulators' explicit clock."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from eigendex_ros.emulators.host import EmulatorHost
from eigendex_ros.emulators.lbr import LbrEmulator, LbrState
from eigendex_ros.hardware.driver import Driver
from eigendex_ros.hardware.factory import make_driver
from eigendex_ros.hardware.rig import Rig, load_rig
from eigendex_ros.hardware.settings import AllegroSettings
from eigendex_ros.policy.contract import load_contract
from eigendex_ros.policy.controller import Controller
from eigendex_ros.samples import PoseSample, joint_order
from eigendex_ros.sim.world import SETTLE_S
from eigendex_ros.trials.referee import make_referee
from eigendex_ros.trials.task import load_task

SETUPS = {
    "allegro": ("eigendexplore-allegro", "cube-allegro"),
    "leap": ("playground-leap", "cube-leap"),
    "iiwa14-sharpa": ("eigendexplore-sharpa", "brushing"),
}
DEVICES = {
    "allegro-v4": ("emulated-allegro-v4", "hand"),
    "allegro-v5": ("emulated-allegro-v5", "hand"),
    "leap": ("emulated-leap", "hand"),
    "sharpa": ("emulated-sharpa-iiwa", "hand"),
    "iiwa": ("emulated-sharpa-iiwa", "arm"),
}
AWAY = np.array([2.0, 2, -1, 0, 0, 0, 1])


def patient(rig: Rig) -> Rig:
    """The Allegro's watchdog is on the wall clock, where a busy machine would trip it."""
    devices = {
        name: s.model_copy(update={"watchdog_s": 30.0}) if isinstance(s, AllegroSettings) else s
        for name, s in rig.devices.items()
    }
    return rig.model_copy(update={"devices": devices})


@contextmanager
def emulate(
    rig: Rig, realtime: bool = False, task: str = ""
) -> Iterator[tuple[EmulatorHost, Path]]:
    contract, default_task = SETUPS[rig.robot]
    scene = load_task(task or default_task)
    with (
        TemporaryDirectory() as name,
        EmulatorHost(
            rig, load_contract(contract), scene.body, scene.furniture, AWAY, Path(name), realtime
        ) as host,
    ):
        for device, settings in rig.devices.items():
            if settings.driver == "sharpa":
                host.inject(device, discovery_s=0.0)
        yield host, Path(name)


def connect(
    rig: Rig, name: str, host: EmulatorHost, folder: Path, torque: bool = True, **options
) -> Driver:
    """A driver, with its topics, if it has any, joined straight to the emulator."""
    emulator = host.devices[name]
    driver = make_driver(rig, name, folder, publish=lambda _, q: emulator.command(q), **options)
    if isinstance(emulator, LbrEmulator):

        def relay(state: LbrState) -> None:
            if torque:
                driver.device.on_external_torque(state.external_torque_nm, state.names)
            driver.device.on_session(state.commanding)
            driver.device.on_joint_state(state.names, state.position, state.velocity)

        emulator.on_state = relay
    return driver


class Bench(ExitStack):
    """`driver` and `emulator` are those of the last device named."""

    def __init__(self, rig: Rig | str, *names: str, task: str = "", switches=None, **options):
        super().__init__()
        self.rig = patient(load_rig(rig) if isinstance(rig, str) else rig)
        with ExitStack() as stack:
            self.host, self.folder = stack.enter_context(emulate(self.rig, task=task))
            self.host.inject(names[-1], **switches or {})
            self.drivers = [connect(self.rig, n, self.host, self.folder, **options) for n in names]
            for driver in self.drivers:
                driver.device.clock = lambda: self.host.now_s
            self.host.advance(0.25)
            for driver in self.drivers:
                driver.open()
                stack.callback(driver.close)
            self.push(stack.pop_all())
        self.driver, self.emulator = self.drivers[-1], self.host.devices[names[-1]]
        self.contract = load_contract(SETUPS[self.rig.robot][0])
        self.home = dict(zip(self.contract.joint_names, self.contract.start_rad, strict=True))
        self.run(0.05)

    @property
    def now_s(self) -> float:
        return self.host.now_s

    def run(self, duration_s: float, targets: Callable[[], np.ndarray] | None = None) -> None:
        """`targets` gives a command for `driver` at each tick."""
        tick_s = self.driver.guard.tick_s
        for _ in range(round(duration_s / tick_s)):
            if targets:
                self.driver.command(self.now_s, self.driver.joint_names, targets(), 0.0, "test")
            for driver in self.drivers:
                driver.tick(self.now_s)
            self.host.advance(tick_s)

    def settle(self, mode: str) -> None:
        """Runs until no driver is in `mode`."""
        deadline_s = self.now_s + 60
        while any(driver.status().mode == mode for driver in self.drivers):
            assert self.now_s < deadline_s
            self.run(0.05)

    def arm(self) -> "Bench":
        for driver in self.drivers:
            driver.arm(self.now_s)
        self.settle("arming")
        return self

    def start(self) -> "Bench":
        self.arm()
        for driver in self.drivers:
            driver.start(self.now_s, "test", 1 / self.contract.rate_hz)
        return self

    def wave(self) -> Callable[[], np.ndarray]:
        """Targets that keep every joint moving, slowly enough for the arm."""
        start_rad, start_s = self.driver.reading.q_rad, self.now_s
        size_rad = np.where(self.driver.guard.limits.is_arm, -0.05, 0.15)
        return lambda: start_rad + size_rad * (1 - np.cos(3 * (self.now_s - start_s)))

    def safe(self) -> bool:
        return self.host.safety()[self.driver.name].safe


def run_trial(rig: str, task_name: str, policy: Path, seed: int, limit_s: float = np.inf):
    """One trial through the real client libraries. Returns its referee and each driver's status."""
    task = load_task(task_name)
    controller = Controller.load(policy, task.tool.grasp_box_m if task.kind == "tool" else None)
    referee, period_s = make_referee(task, seed), 1 / controller.rate_hz
    with Bench(rig, *load_rig(rig).devices, task=task_name) as bench:
        drivers, host = bench.arm().drivers, bench.host
        for driver in drivers:
            driver.home(bench.home)
        bench.settle("moving")
        host.place_object(task.draw_start_pose(np.random.default_rng(seed)))
        bench.run(SETTLE_S)
        names = sum((driver.joint_names for driver in drivers), ())
        order = joint_order(names, controller.joint_names)
        controller.reset(np.concatenate([d.reading.q_rad for d in drivers])[order])
        start_s, steps = bench.start().now_s, 0
        while not (referee.outcome or any(d.guard.fault for d in drivers)):
            if (elapsed_s := bench.now_s - start_s) > limit_s:
                break
            if elapsed_s >= steps * period_s - 1e-3:
                steps += 1
                q_rad = np.concatenate([d.reading.q_rad for d in drivers])[order]
                qd_rad_s = np.concatenate([d.reading.qd_rad_s for d in drivers])[order]
                referee.update(elapsed_s, PoseSample(0, host.object_pose))
                step = controller.step(q_rad, qd_rad_s, host.object_pose, referee.goal_pose)
                drivers[0].observe(drivers[-1].joint_names, drivers[-1].reading.q_rad)
                for driver in drivers:
                    driver.command(
                        bench.now_s, controller.joint_names, step.q_target_rad, 0.0, "test"
                    )
            bench.run(bench.driver.guard.tick_s)
        return referee, [driver.status() for driver in drivers]
