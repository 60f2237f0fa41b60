"""From measurements to targets, beside the network alone in eager torch, both at 60 Hz."""

import tempfile
import time
from pathlib import Path

import numpy as np
import torch

from benchmarks.common import timed_ms, times
from benchmarks.tool_network import ToolNetwork
from eigendex_ros import Controller

_BLOCKS, _STEPS = 5, 60  # The sides take turns, so that a busy moment hits both.


def _paced(step, between=lambda: None) -> list[float]:
    due_s, found_ms = time.monotonic(), []
    for _ in range(_STEPS):
        due_s += 1 / 60
        time.sleep(max(due_s - time.monotonic(), 0))
        found_ms.append(timed_ms(step))
        between()
    return found_ms


def measure() -> dict:
    network = ToolNetwork()
    with tempfile.TemporaryDirectory() as folder:
        controller = Controller.load(network.export(Path(folder)), (0.1, 0.0225, 0.015))
    q_rad, pose = controller.contract.start_rad, np.array([0.1, -0.7, 0.6, 0, 0, 0, 1])
    measured = q_rad, 0 * q_rad, pose, pose
    controller.reset(q_rad)
    first = controller.step(*measured)
    observation = torch.tensor(first.observation)
    error = np.abs(network(observation).clamp(-1, 1).numpy() - first.action).max()

    # The weights that must be read after the observation arrives, streamed once: the floor.
    weights = np.ones(sum(p.numel() for p in network.parameters()) - 4096 * 1024, np.float32)
    rest = np.ones(4096 * 1024, np.float32)
    ours_ms, peer_ms, floor_ms = [], [], []
    for _ in range(_BLOCKS):
        ours_ms += _paced(lambda: controller.step(*measured), controller.prepare)
        peer_ms += _paced(lambda: network(observation))
        floor_ms += _paced(lambda: weights @ weights, lambda: rest @ rest)
    ours, peer, floor = map(np.median, (ours_ms, peer_ms, floor_ms))
    return times(ours, peer, "ms", floor_ms=floor, max_error=float(error))
