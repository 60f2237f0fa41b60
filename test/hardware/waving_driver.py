"""A driver process for the tests to kill: RIG FOLDER WATCHDOG_S. Prints once it moves."""

import sys
import time
from pathlib import Path

import numpy as np

from eigendex_ros.hardware.factory import make_driver
from eigendex_ros.hardware.loop import DriverLoop
from eigendex_ros.hardware.rig import load_rig

rig = load_rig(sys.argv[1])
# Patient enough for a busy machine.
limits = rig.limits.model_copy(update={"state_age_s": 20.0, "give_up_s": 20.0})
hand = rig.devices["hand"].model_copy(update={"watchdog_s": float(sys.argv[3])})
rig = rig.model_copy(update={"devices": {"hand": hand}, "limits": limits})
with DriverLoop(make_driver(rig, "hand", Path(sys.argv[2]))) as loop:
    loop.arm()
    loop.start("test", 0.05)
    rest_rad = loop.reading.q_rad
    print("moving", flush=True)
    while not loop.status().fault:
        loop.command(loop.joint_names, rest_rad + 0.2 * np.sin(5 * time.monotonic()), 0.0, "test")
        time.sleep(0.02)
    print(loop.status().fault, flush=True)
