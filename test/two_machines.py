"""Two machines, as network namespaces of the test's own, on a cable that delays, drops or is cut.

Not every kernel has netem, so the cable is this file, run in a third namespace between the two.
"""

import ctypes
import os
import random
import select
import shutil
import socket
import subprocess
import sys
import time
import uuid
from collections import deque
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory

NEAR, FAR = "192.0.2.1", "192.0.2.2"  # Reserved for documentation.
_SOL_PACKET, _PACKET_VNET_HDR, _EVERY_PROTOCOL = 263, 15, 3
_SETNS = ctypes.CDLL(None).setns
# Fast DDS 3 tells machines apart by this file.
_BOOT = """ip link set lo up
if [ -e /etc/machine-id ]; then mount --bind "$0" /etc/machine-id; fi
echo up; cat"""


class Machine:
    """It lasts as long as its one process does."""

    def __init__(self, resources: ExitStack, first: "Machine | None" = None) -> None:
        own_user = [] if first else ["--user", "--map-root-user"]
        identity = Path(resources.enter_context(TemporaryDirectory()), "machine-id")
        identity.write_text(f"{uuid.uuid4().hex}\n")
        self._holder = resources.enter_context(
            subprocess.Popen(
                ["unshare", *own_user, "--net", "--mount", "sh", "-ec", _BOOT, identity],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                preexec_fn=first and first.enter,
            )
        )
        resources.callback(self._holder.kill)
        if not self._holder.stdout.readline():
            raise OSError("cannot make a network namespace")
        self.pid = self._holder.pid

    def enter(self) -> None:
        """As a `preexec_fn`, puts the new process on this machine."""
        folder = Path.cwd()
        for kind in ("user", "net", "mnt"):
            if _SETNS(os.open(f"/proc/{self.pid}/ns/{kind}", os.O_RDONLY), 0):
                raise OSError(f"cannot enter the {kind} namespace")
        os.chdir(folder)

    def shell(self, script: str) -> None:
        subprocess.run(["sh", "-ec", script], preexec_fn=self.enter, check=True, timeout=30)


class TwoMachines(ExitStack):
    def __init__(self) -> None:
        super().__init__()
        self.near = Machine(self)
        self.far, middle = Machine(self, self.near), Machine(self, self.near)
        for name, machine, address in (("near", self.near, NEAR), ("far", self.far, FAR)):
            middle.shell(
                f"ip link add name {name} type veth peer name cable netns {machine.pid}\n"
                f"ip link set dev {name} up"
            )
            machine.shell(
                f"ip address add {address}/24 dev cable; ip link set dev cable up\n"
                "ip route add default dev cable"
            )
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "bufsize": 0}
        self._cable = subprocess.Popen([sys.executable, __file__], preexec_fn=middle.enter, **pipes)
        self.enter_context(self._cable)
        self.callback(self._cable.kill)
        self.set_cable()

    def set_cable(self, delay_s: float = 0, loss: float = 0) -> None:
        """For each direction. A loss of 1 cuts it, unnoticed by either machine's interface."""
        self._cable.stdin.write(f"{delay_s} {loss}\n".encode())
        assert self._cable.stdout.readline()


def two_machines_or_skip() -> TwoMachines:
    import pytest

    if not all(map(shutil.which, ("unshare", "ip"))):
        pytest.skip("needs util-linux and iproute2")
    try:
        return TwoMachines()
    except (OSError, subprocess.SubprocessError) as error:
        pytest.skip(f"needs user and network namespaces, and veth: {error}")


def _be_the_cable() -> None:
    ends = [socket.socket(socket.AF_PACKET, socket.SOCK_RAW) for _ in range(2)]
    for end, name in zip(ends, ("near", "far"), strict=True):
        end.setsockopt(_SOL_PACKET, _PACKET_VNET_HDR, 1)  # veth leaves checksums unfinished.
        end.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4 << 20)
        end.bind((name, _EVERY_PROTOCOL))
    under_way, rng, delay_s, loss = deque(), random.Random(0), 0.0, 0.0
    while True:
        wait_s = max(under_way[0][0] - time.monotonic(), 0) if under_way else None
        for end in select.select([sys.stdin, *ends], [], [], wait_s)[0]:
            if end is sys.stdin:
                delay_s, loss = map(float, input().split())
                print(flush=True)
                continue
            frame = end.recv(1 << 17)
            if rng.random() >= loss:
                under_way.append((time.monotonic() + delay_s, ends[end is ends[0]], frame))
        while under_way and under_way[0][0] <= time.monotonic():
            _, end, frame = under_way.popleft()
            end.send(frame)


if __name__ == "__main__":
    _be_the_cable()
