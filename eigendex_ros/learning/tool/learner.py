"""Fits the student to everything that the teacher has labelled so far."""

import numpy as np
import torch

from eigendex_ros.learning.tool.arm import ARM, HAND
from eigendex_ros.learning.tool.settings import DistillSettings
from eigendex_ros.learning.tool.student import Student

_HUBER_BETA = 0.05
_WARM_UP_ROUNDS, _DECAY_SHARE, _FINAL_RATE = 0.5, 0.7, 0.01
_WEIGHT_DECAY = 0.04


class Learner:
    def __init__(self, settings: DistillSettings, feature_map: np.ndarray, actions: int) -> None:
        self._settings, self._feature_map = settings, feature_map
        self.student = Student(len(feature_map), settings.widths, actions)
        # Muon fits the hidden matrices more closely than Adam does in the same CPU time.
        matrices = [p for p in self.student.actor_mlp.parameters() if p.ndim == 2]
        others = set(self.student.parameters()) - set(matrices)
        self.optimizers = [
            torch.optim.Muon(matrices, weight_decay=_WEIGHT_DECAY, adjust_lr_fn="match_rms_adamw"),
            torch.optim.AdamW(
                [p for p in self.student.parameters() if p in others],
                weight_decay=_WEIGHT_DECAY,
                fused=True,
            ),
        ]
        self.samples = torch.zeros(0, len(feature_map) + actions)  # Features, then actions.
        self.moments = np.zeros((3, feature_map.shape[1]))

    def _features(self, observations: np.ndarray) -> torch.Tensor:
        return torch.tensor(observations @ self._feature_map.T, dtype=torch.float32)

    @torch.no_grad()
    def act(self, observations: np.ndarray) -> np.ndarray:
        return self.student(self._features(observations)).numpy()

    def prepare(self, observations: np.ndarray, actions: np.ndarray) -> dict[str, torch.Tensor]:
        """All that is worth storing of a round, as the arguments of `add`."""
        samples = [self._features(observations), torch.tensor(actions, dtype=torch.float32)]
        moments = np.array([(observations.astype(float) ** power).sum(0) for power in range(3)])
        return {"samples": torch.hstack(samples), "moments": torch.tensor(moments)}

    def add(self, samples: torch.Tensor, moments: torch.Tensor) -> None:
        if not len(self.samples):
            self.student.center[:] = samples[:, : len(self._feature_map)].mean(0)
        self.samples = torch.cat([self.samples, samples])
        self.moments += moments.numpy()

    def fit(self, round_index: int, rng: np.random.Generator) -> float:
        """One round's updates. Returns their mean loss."""
        settings, total = self._settings, 0.0
        for update in range(settings.updates_per_round):
            rounds = round_index + (update + 0.5) / settings.updates_per_round
            decay = _FINAL_RATE + (1 - rounds / settings.rounds) / _DECAY_SHARE
            rate = settings.learning_rate * min(rounds / _WARM_UP_ROUNDS, 1, decay)
            # Newer samples are drawn more often, because they have been seen less.
            rows = (len(self.samples) * rng.random(settings.batch_size) ** 0.6).astype(int)
            features, wanted = self.samples[rows].tensor_split([len(self._feature_map)], dim=1)
            errors = torch.nn.functional.smooth_l1_loss(
                self.student(features, settings.bfloat16),
                wanted,
                reduction="none",
                beta=_HUBER_BETA,
            )
            loss = errors[:, ARM].mean() + errors[:, HAND].mean()
            self.student.zero_grad()
            loss.backward()
            for optimizer in self.optimizers:
                optimizer.param_groups[0]["lr"] = rate
                optimizer.step()
            total += loss.item()
        return total / settings.updates_per_round

    def checkpoint(self) -> dict:
        """The student in rl_games' layout, with the statistics of all its samples."""
        return self.student.rl_games_checkpoint(self._feature_map, self.moments)

    def state_dict(self) -> list[dict]:
        return [self.student.state_dict(), *(each.state_dict() for each in self.optimizers)]

    def load_state_dict(self, states: list[dict]) -> None:
        self.student.load_state_dict(states[0])
        for optimizer, state in zip(self.optimizers, states[1:], strict=True):
            optimizer.load_state_dict(state)
