"""What every training environment does: simulate, disturb, observe, and count."""

from abc import ABC, abstractmethod
from collections import defaultdict
from typing import Generic, NamedTuple, TypeVar

import numpy as np

from eigendex_ros.learning.envs.physics import Worlds, randomized_model
from eigendex_ros.learning.envs.settings import EnvSettings, ramp_value
from eigendex_ros.learning.envs.tracker import Tracker
from eigendex_ros.policy.contract import Contract
from eigendex_ros.policy.pipeline import Pipeline
from eigendex_ros.robot import Kinematics, all_angles, load_robot
from eigendex_ros.samples import joint_order
from eigendex_ros.trials.task import CubeTask, ToolTask

T = TypeVar("T", CubeTask, ToolTask)


class Verdict(NamedTuple):
    """One value for each environment."""

    reward: np.ndarray
    reached: np.ndarray
    dropped: np.ndarray
    timed_out: np.ndarray  # The episode is cut short, and its value is carried on.
    restart: np.ndarray  # The scene starts again. A drop does that too.


class Env(ABC, Generic[T]):
    """The actor sees what `Pipeline` makes of disturbed sensors; the critic also sees the truth."""

    score = "successes_per_min"  # The statistic that learning curves show.

    def __init__(
        self,
        contract: Contract,
        task: T,
        settings: EnvSettings,
        rng: np.random.Generator,
        threads: int = 1,
    ) -> None:
        self.contract, self.settings, self.rng = contract, settings, rng
        self.task: T = task
        self.size = batch = settings.envs
        self.stage_fraction = 0.0  # How far the stage has come; it tightens the tolerance.
        models = [
            randomized_model(contract, task, settings.physics, settings.randomization, rng)
            for _ in range(min(batch, settings.randomization.models))
        ]
        self.worlds = Worlds(models, threads)
        self._step_s = self.worlds.model.opt.timestep
        self._steps = np.arange(round(1 / (contract.rate_hz * self._step_s)))
        robot = load_robot(contract.robot)
        self.kinematics = Kinematics(robot, contract.joint_names)
        self._from_model = robot.joint_ids[joint_order(robot.joint_names, contract.joint_names)]
        self._to_model = joint_order(contract.joint_names, robot.joint_names)

        box_m = task.tool.grasp_box_m if isinstance(task, ToolTask) else 0.0
        self.pipeline, self.truth = (
            Pipeline(contract, batch, box_m),
            Pipeline(contract, batch, box_m),
        )
        self._tracker = Tracker(settings.disturbances, batch, self._step_s, rng)
        self._target_delay_s = np.zeros(batch)
        self.state = self.worlds.at_rest(np.zeros(1), np.zeros((batch, 7)))
        self.goal_pose = np.zeros((batch, 7))
        self.goal_age_s = np.zeros(batch)
        self._totals: dict[str, float] = defaultdict(float)
        self._prepare()
        self._restart(np.arange(batch))
        self._observe()

    @abstractmethod
    def _prepare(self) -> None:
        """Makes the task's own arrays."""

    @abstractmethod
    def _begin(self, rows: np.ndarray) -> None:
        """Sets the first goal of scenes that have just started."""

    @abstractmethod
    def _judge(self) -> Verdict:
        """Scores the tick that was just simulated, and moves the goals on."""

    @abstractmethod
    def _privileged(self) -> np.ndarray:
        """(batch, n): the task's state that only the critic sees."""

    def _start_poses(self, count: int) -> np.ndarray:
        return np.array([self.task.draw_start_pose(self.rng) for _ in range(count)])

    @property
    def q_rad(self) -> np.ndarray:
        return self.worlds.q_rad(self.state)[:, self._from_model]

    @property
    def object_pose(self) -> np.ndarray:
        return self.worlds.object_pose(self.state)

    def tolerance(self, default: float) -> float:
        return ramp_value(self.settings.tolerance or default, self.stage_fraction)

    def step(self, raw_action: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Returns the reward, who is done and who timed out. `raw_action` is left unclipped."""
        previous_rad = self.pipeline.previous_target_rad[:, None, self._to_model]
        action, target_rad = self.pipeline.act(raw_action, self._measured_rad)
        self.truth.previous_action[:], self.truth.previous_target_rad[:] = action, target_rad
        late = (self._steps + 0.5) * self._step_s < self._target_delay_s[:, None]
        control = np.where(late[:, :, None], previous_rad, target_rad[:, None, self._to_model])
        states, unstable = self.worlds.run(self.state, control)
        states[unstable] = self.state[unstable, None]
        self.state = states[:, -1].copy()
        self._tracker.record(self.worlds.object_pose(states))
        self.goal_age_s += 1 / self.contract.rate_hz

        verdict, costs = self._judge(), self.settings.costs
        dropped = verdict.dropped | unstable
        qd_rad_s = self.worlds.qd_rad_s(states)
        speed_squared = np.einsum("nsj,nsj->n", qd_rad_s, qd_rad_s) / qd_rad_s[0].size
        reward = (
            verdict.reward
            - costs.drop * dropped
            - costs.speed * speed_squared
            - costs.strain * np.square(target_rad - self.q_rad).mean(axis=1)
            - costs.saturation * np.square(raw_action - action).sum(axis=1)
        )
        ticks_per_min = 60 * self.contract.rate_hz
        self.count(
            ticks=1,
            reward=reward,
            successes_per_min=verdict.reached * ticks_per_min,
            drops_per_min=dropped * ticks_per_min,
            joint_speed_rad_s=np.sqrt(speed_squared.mean()),
            saturated_share=raw_action != action,
        )
        self._restart(np.flatnonzero(dropped | verdict.restart))
        self._observe()
        return reward, dropped | verdict.timed_out, verdict.timed_out & ~dropped

    def count(self, **values: np.ndarray | float) -> None:
        for name, value in values.items():
            self._totals[name] += float(np.mean(value))

    def statistics(self) -> dict[str, float]:
        """Means over the ticks since the last call."""
        totals, self._totals = self._totals, defaultdict(float)
        ticks = totals.pop("ticks")
        return {name: total / ticks for name, total in totals.items()}

    def _restart(self, rows: np.ndarray) -> None:
        if not len(rows):
            return
        contract, rule = self.contract, self.pipeline.action_rule
        q_rad = contract.start_rad + self.rng.uniform(-0.1, 0.1, (len(rows), len(contract.joints)))
        q_rad = q_rad.clip(rule.lower_target_rad, rule.upper_target_rad)
        pose = self._start_poses(len(rows))
        angles_rad = all_angles(self.worlds.model, q_rad[:, self._to_model])
        self.state[rows] = self.worlds.at_rest(angles_rad, pose)
        self.pipeline.reset(q_rad, rows)
        self.truth.reset(q_rad, rows)
        self._tracker.reset(rows, pose)
        longest_s = self.settings.disturbances.target_delay_s
        self._target_delay_s[rows] = self.rng.uniform(0, longest_s, len(rows))
        self.goal_age_s[rows] = 0
        self._begin(rows)

    def _observe(self) -> None:
        q_rad, qd_rad_s = self.q_rad, self.worlds.qd_rad_s(self.state)[:, self._from_model]
        noise_rad = self.settings.disturbances.joint_noise_rad
        self._measured_rad = q_rad + noise_rad * self.rng.standard_normal(q_rad.shape)
        seen = self.pipeline.observe(
            self._measured_rad, qd_rad_s, self._tracker.read(), self.goal_pose
        )
        self.actor_input = self.pipeline.network_input(seen)
        self.critic_input = np.hstack(
            [
                self.truth.observe(q_rad, qd_rad_s, self.object_pose, self.goal_pose),
                self.worlds.object_twist(self.state)[:, :3],
                # Small, or its first appearance in a later stage would swamp the normaliser.
                0.2 * self._tracker.delay_s[:, None],
                self._privileged(),
            ],
            dtype=np.float32,
        )
