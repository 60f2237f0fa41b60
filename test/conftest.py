import os
from pathlib import Path

import pytest
from hypothesis import settings

os.environ.setdefault("MUJOCO_GL", "disable")
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def reference_data() -> Path:
    """Other people's files, which the project does not ship."""
    folder = os.environ.get("EIGENDEX_REFERENCE_DATA")
    if not folder:
        pytest.skip("set EIGENDEX_REFERENCE_DATA to compare with the reference data")
    return Path(folder).absolute()


@pytest.fixture(scope="session")
def leap_policy(tmp_path_factory) -> Path:
    """An untrained LEAP policy."""
    from policies import random_policy

    path = tmp_path_factory.mktemp("policy") / "untrained.onnx"
    return random_policy(path, "playground-leap", gain=0.005)  # Too gentle to drop the cube.
