"""A batch of simulated scenes, each with its own tool, goals, tracker faults and arm lag."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import torch
from pydantic import Field, NonNegativeFloat

from eigendex_ros.config import Settings
from eigendex_ros.errors import Fault
from eigendex_ros.geometry import perturb_pose
from eigendex_ros.learning.tool.arm import ARM, ARM_JOINTS, TABLE_TOP_M
from eigendex_ros.learning.tool.goals import GoalSequence
from eigendex_ros.learning.tool.teacher import Advice
from eigendex_ros.learning.tool.tools import draw_start_pose, draw_tool
from eigendex_ros.policy.contract import Contract
from eigendex_ros.policy.pipeline import Pipeline
from eigendex_ros.policy.signals import Signals
from eigendex_ros.sim.world import World
from eigendex_ros.trials.goal_distance import waypoint_distance_m
from eigendex_ros.trials.task import PAPER_TABLE, Tool

_HISTORY = 32  # Ticks; more than the longest delay allowed.
_TOLERANCE_M = (0.015, 0.032)
_TOO_HIGH_M = (0.01, 0.03)
_STALL_TICKS = 70
_HURRY_BEYOND_M = 0.05
_START_JOINT_RAD = 0.04


class Disturbances(Settings):
    """Upper bounds: each episode draws its own levels, and a quarter have none."""

    pose_noise_m: NonNegativeFloat = 0.005  # Standard deviations for each axis.
    pose_noise_rad: NonNegativeFloat = 0.055
    pose_delay_s: float = Field(default=0.13, ge=0, le=0.5)
    arm_lag_s: float = Field(default=0.12, ge=0, le=0.5)
    missed_share: float = Field(default=0.1, ge=0, le=1)  # First grasps that are aimed too high.


NO_DISTURBANCES = Disturbances(
    pose_noise_m=0, pose_noise_rad=0, pose_delay_s=0, arm_lag_s=0, missed_share=0
)


class Scenes:
    """Arrays have one row for each scene. Call `reset` for every row before the first `step`."""

    def __init__(
        self, contract: Contract, size: int, tools: Sequence[Tool], generated_share: float
    ) -> None:
        """Episodes use a generated tool with probability `generated_share`, else one of `tools`."""
        self.pipeline = Pipeline(contract, size)
        self._contract, self._tools, self._generated_share = contract, tools, generated_share
        self._rows, self._tick = np.arange(size), 0
        self._threads = torch.get_num_threads()
        self._pool = ThreadPoolExecutor(self._threads)  # MuJoCo steps without Python's lock.
        self.worlds: dict[int, World] = {}
        self._goals: dict[int, GoalSequence] = {}
        self.q_rad, self.qd_rad_s = np.zeros((2, size, len(contract.joints)))
        self.tool_pose, self.goal_pose, self.seen_pose = np.zeros((3, size, 7))
        self._past_poses, self._past_targets_rad = np.zeros((2, _HISTORY, size, 7))
        self.age, self.reached, self._stalled, self._delay, self._lag = np.zeros((5, size), int)
        self._noise_m, self._noise_rad, self._tolerance_m, self.hurry = np.zeros((4, size))
        self._too_high_m = np.zeros(size)
        self.lost = np.zeros(size, dtype=bool)
        self.head_m = np.zeros((size, 8, 3))  # The corners of each tool's last box.

    def reset(self, row: int, seed: int, disturbances: Disturbances, hurry: float) -> None:
        """Away from the table, the arm moves `hurry` times as fast: more ground for the CPU."""
        rng, contract = np.random.default_rng(seed), self._contract
        generated = rng.random() < self._generated_share
        tool = draw_tool(rng) if generated else self._tools[int(rng.integers(len(self._tools)))]
        q_rad = contract.start_rad
        q_rad[ARM] += rng.normal(0, _START_JOINT_RAD, ARM_JOINTS) * rng.integers(2)
        world = self.worlds[row] = World(contract, tool, [PAPER_TABLE])
        world.reset(q_rad, draw_start_pose(rng, tool))
        self.pipeline.reset(q_rad, slice(row, row + 1))
        self.pipeline.grasp_box_m[row] = tool.grasp_box_m
        self.head_m[row] = tool.boxes[-1].corners_m()
        self._read(row)
        self.seen_pose[row] = self._past_poses[:, row] = self.tool_pose[row]
        self._past_targets_rad[:, row] = q_rad[ARM]
        self._goals[row] = GoalSequence(rng, world.object_pose, tool.corners_m())
        self.goal_pose[row] = self._goals[row].next_goal()

        # A hurried arm would shake far more from the same faults.
        noise, delay, lag = rng.random(3) * (rng.random() < 0.75) / hurry ** np.array([0.5, 1, 2])
        self._noise_m[row] = noise * disturbances.pose_noise_m
        self._noise_rad[row] = noise * disturbances.pose_noise_rad
        self._delay[row] = round(delay * disturbances.pose_delay_s * contract.rate_hz)
        self._lag[row] = round(lag * disturbances.arm_lag_s * contract.rate_hz)
        self._tolerance_m[row], self.hurry[row] = rng.uniform(*_TOLERANCE_M), hurry
        missed = rng.random() < disturbances.missed_share
        self._too_high_m[row] = missed * rng.uniform(*_TOO_HIGH_M)
        self.age[row] = self.reached[row] = self._stalled[row] = self.lost[row] = 0

    def signals(self) -> Signals:
        """With the tracker's pose of the tool."""
        return self.pipeline.signals(self.q_rad, self.qd_rad_s, self.seen_pose, self.goal_pose)

    def step(self, action: np.ndarray, advice: Advice, rng: np.random.Generator) -> None:
        """`advice` only says where hurrying is safe, and when a goal is being tried."""
        rule, target_rad = self.pipeline.action_rule, self.pipeline.previous_target_rad
        before_rad = target_rad[:, ARM].copy()
        self.pipeline.act(action, self.q_rad)
        free = advice.carrying | (advice.approach_error_m > _HURRY_BEYOND_M)
        target_rad[:, ARM] += ((self.hurry - 1) * free)[:, None] * (target_rad[:, ARM] - before_rad)
        np.clip(target_rad, rule.lower_target_rad, rule.upper_target_rad, out=target_rad)

        self._tick += 1
        self.age += 1
        sent_rad = target_rad.copy()
        sent_rad[:, ARM] = self._delayed(self._past_targets_rad, target_rad[:, ARM], self._lag)
        rows = np.flatnonzero(~self.lost).tolist()
        shares = [rows[start :: self._threads] for start in range(self._threads)]
        list(self._pool.map(self._simulate, shares, [sent_rad] * self._threads))
        self.lost |= self.tool_pose[:, 2] < TABLE_TOP_M - 0.05
        self._too_high_m[advice.carrying] = 0
        self._track(rng)
        self._advance_goals(advice.carrying)

    def _simulate(self, rows: list[int], target_rad: np.ndarray) -> None:
        for row in rows:
            try:
                self.worlds[row].step(target_rad[row])
                self._read(row)
            except Fault:  # One unstable scene must not end a long run.
                self.lost[row] = True

    def _read(self, row: int) -> None:
        world = self.worlds[row]
        self.q_rad[row], self.qd_rad_s[row] = world.q_rad, world.qd_rad_s
        self.tool_pose[row] = world.object_pose

    def _delayed(self, past: np.ndarray, newest: np.ndarray, ticks: np.ndarray) -> np.ndarray:
        past[self._tick % _HISTORY] = newest
        return past[(self._tick - ticks) % _HISTORY, self._rows]

    def _track(self, rng: np.random.Generator) -> None:
        """A late and noisy tracker gives a new pose on every second tick."""
        late = self._delayed(self._past_poses, self.tool_pose, self._delay)
        shift, turn = rng.normal(size=(2, len(late), 3))
        noisy = perturb_pose(late, self._noise_m[:, None] * shift, self._noise_rad[:, None] * turn)
        noisy[:, 2] += self._too_high_m
        fresh = (self._delay == 0) | (self.age % 2 == 0)
        self.seen_pose[fresh] = noisy[fresh]

    def _advance_goals(self, carrying: np.ndarray) -> None:
        reached = waypoint_distance_m(self.tool_pose, self.goal_pose) < self._tolerance_m
        self.reached += reached
        self._stalled += carrying
        stalled = self._stalled * np.sqrt(self.hurry) > _STALL_TICKS * (1 + (self.reached == 0))
        for row in np.flatnonzero(reached | stalled).tolist():
            self.goal_pose[row] = self._goals[row].next_goal(reached[row])
            self._stalled[row] = 0
