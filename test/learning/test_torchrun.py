import json
import os
import shutil
import subprocess
import sys

import pytest
import torch
import yaml

from eigendex_ros import Controller
from eigendex_ros.config import find, read_document

STAGE = {"samples": 96, "envs": 4, "rollout_ticks": 4, "randomization": {"models": 1}}
CONFIG = read_document(find("training", "cube-allegro")) | {
    "hidden": [16],
    "mixed_precision": False,
    "stages": [STAGE | {"minibatches": 2}],
}
# The command itself, except that every rank saves what it has seen and learnt.
_WATCHED = """
import torch
from eigendex_ros.cli.main import main
from eigendex_ros.learning.ppo.run import Run

def learn(run, learn=Run.learn):
    ppo, collect, actions = run.agent.ppo, run.agent.collect, []
    def weights():
        parts = [*ppo.actor.state_dict().values(), *ppo.critic.state_dict().values()]
        return torch.cat([part.flatten().double() for part in parts])
    def watched_collect(env):
        collect(env)
        actions.append(ppo.storage.actions.flatten(0, 1).clone())
    run.agent.collect, first = watched_collect, weights()
    learn(run)
    torch.save({"first": first, "last": weights(), "actions": torch.cat(actions)}, f"{run.rank}.pt")

Run.learn = learn
main()
"""
# torchrun listens on every interface, so it gets a network with loopback alone.
_ALONE = ["unshare", "--map-root-user", "--net", "sh", "-c", 'ip link set lo up && exec "$@"', "sh"]


def test_two_processes_share_the_samples_and_end_with_the_same_weights(tmp_path):
    if not shutil.which("unshare") or subprocess.run([*_ALONE, "true"]).returncode:
        pytest.skip("needs network namespaces, and iproute2")
    (tmp_path / "config.yaml").write_text(yaml.safe_dump(CONFIG))
    (tmp_path / "watched.py").write_text(_WATCHED)
    torchrun = [sys.executable, "-m", "torch.distributed.run", "--master-addr=127.0.0.1"]
    words = ["--nproc-per-node=2", "watched.py", "train", "config.yaml", "-o", "run", "--json"]
    done = subprocess.run(
        [*_ALONE, *torchrun, "--master-port=29500", *words],
        cwd=tmp_path,
        env=os.environ | {"GLOO_SOCKET_IFNAME": "lo", "CUDA_VISIBLE_DEVICES": ""},
        capture_output=True,
        text=True,
        timeout=200,
    )
    assert done.returncode == 0, done.stderr
    result = json.loads(done.stdout)  # One object, from the first rank alone.
    first, second = (torch.load(tmp_path / f"{rank}.pt") for rank in range(2))
    assert result["samples"] == len(first["actions"]) + len(second["actions"]) == STAGE["samples"]
    assert not torch.equal(first["actions"], second["actions"])
    assert not torch.equal(first["first"], first["last"])
    torch.testing.assert_close(first["last"], second["last"], rtol=0, atol=0)
    assert len(Controller.load(tmp_path / result["policy"]).joint_names) == 16
