import pytest
from browser import browser  # noqa: F401
from policies import random_policy
from study_bench import write_plan

from eigendex_ros.policy.contract import load_contract


@pytest.fixture(scope="session")
def policies(tmp_path_factory):
    """Names, files and contracts that a search can recognise."""
    folder, contract = tmp_path_factory.mktemp("policies"), load_contract("playground-leap")
    return {
        name: random_policy(
            folder / f"{name}-file.onnx",
            contract.model_copy(update={"name": f"{name}-contract"}),
            seed=seed,
            gain=0.2,
        )
        for seed, name in enumerate(("walrus", "quokka"))
    }


@pytest.fixture(scope="session")
def tool_policy(tmp_path_factory):
    return random_policy(tmp_path_factory.mktemp("tool") / "t.onnx", "eigendexplore-sharpa")


@pytest.fixture
def plan_file(tmp_path, policies):
    return write_plan(tmp_path / "plan.yaml", policies)
