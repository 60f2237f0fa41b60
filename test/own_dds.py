"""The variables that keep a test's own nodes on this machine."""

from pathlib import Path
from tempfile import TemporaryDirectory

from eigendex_ros.nodes.launching.dds import dds_environment

_FOLDER = TemporaryDirectory()
LOOPBACK = dds_environment((), Path(_FOLDER.name))
