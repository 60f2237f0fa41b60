"""Times everything that users wait for. Its inputs come from the tests' generators."""

import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]
sys.path.append(str(ROOT / "test"))
