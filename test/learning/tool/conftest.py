import pytest

from eigendex_ros.config import find, load
from eigendex_ros.learning.tool.settings import DistillSettings
from eigendex_ros.policy.contract import load_contract
from eigendex_ros.trials.task import load_task


@pytest.fixture(scope="session")
def contract():
    return load_contract("eigendexplore-sharpa")


@pytest.fixture(scope="session")
def settings():
    return load(DistillSettings, find("training", "tool-distill"))


@pytest.fixture(scope="session")
def tools(settings):
    return [load_task(name).tool for name in settings.tasks]
