"""Real-time scheduling for the control path, where the user's limits allow it."""

import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from eigendex_ros.hardware.device import Check

# All are under the kernel's interrupt threads, which carry the buses. A guard must be able to
# interrupt a policy that overruns. The tracker may search for seconds, so it comes last.
DRIVER, POLICY, REFEREE, EMULATOR, POSE = 20, 15, 12, 10, 5


def run_first(level: int, threads: Iterable[int] = (), inherited: bool = False) -> bool:
    """Whether it was granted. The default is every thread so far, DDS's among them.

    Unless `inherited`, the threads and processes that these start later are ordinary ones.
    """
    policy = os.SCHED_FIFO | (0 if inherited else os.SCHED_RESET_ON_FORK)
    try:
        for thread in threads or [int(task.name) for task in Path("/proc/self/task").iterdir()]:
            with suppress(ProcessLookupError):  # It has ended meanwhile.
                os.sched_setscheduler(thread, policy, os.sched_param(level))
    except OSError:
        return False
    return True


def scheduling_check(name: str, granted: bool) -> Check:
    remedy = f"ordinary; for a steadier loop, raise `ulimit -r` to {DRIVER}"
    return Check(f"{name}: scheduling", True, "real-time" if granted else remedy)
