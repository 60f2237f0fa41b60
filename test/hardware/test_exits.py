"""Every way for a driver to end (field fault F2), on the wall clock."""

import os
import signal
import subprocess
import sys
import threading
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import numpy as np
import psutil
import pytest
from emulated_bench import DEVICES, connect, emulate, patient

from eigendex_ros.errors import Fault
from eigendex_ros.hardware.devices import dynamixel as dxl
from eigendex_ros.hardware.loop import DriverLoop
from eigendex_ros.hardware.rig import load_rig


def eventually(condition):
    deadline_s = time.monotonic() + 20
    while not condition():
        assert time.monotonic() < deadline_s
        time.sleep(0.01)


@contextmanager
def waving(device, allegro_watchdog_s=30.0):
    rig = DEVICES[device][0]
    watchdog_s = 2.0 if device == "leap" else allegro_watchdog_s
    script = Path(__file__).with_name("waving_driver.py")
    with emulate(load_rig(rig), realtime=True) as (host, folder):
        command = [sys.executable, script, rig, folder, str(watchdog_s)]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
            try:
                assert process.stdout.readline() == "moving\n"
                eventually(lambda: not host.safety()["hand"].safe)
                yield host, process
            finally:
                process.kill()


@pytest.mark.parametrize("device", ["allegro-v5", "leap", "sharpa"])
@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL])
def test_a_killed_driver_leaves_the_hand_safe(device, number):
    with waving(device) as (host, process):
        children = psutil.Process(process.pid).children()
        process.send_signal(number)
        process.wait(20)
        eventually(lambda: host.safety()["hand"].safe)
        if device == "sharpa":
            assert host.devices["hand"].enabled  # Still holding the tool.
        if device == "leap" and number == signal.SIGTERM:
            assert not host.devices["hand"].get(dxl.TORQUE).any()
        for child in children:
            with suppress(psutil.NoSuchProcess):
                eventually(lambda child=child: child.status() == psutil.STATUS_ZOMBIE)


@pytest.mark.parametrize("device", ["allegro-v4", "leap"])
def test_a_frozen_driver_is_switched_off_and_stays_off(device):
    with waving(device, allegro_watchdog_s=4.0) as (host, process):
        process.send_signal(signal.SIGSTOP)
        eventually(lambda: host.safety()["hand"].safe)
        process.send_signal(signal.SIGCONT)
        fault = process.stdout.readline()
        assert "watchdog" in fault or "failed" in fault  # A write that it froze in times out.
        assert process.wait(20) == 0 and host.safety()["hand"].safe


def test_the_allegro_does_not_run_without_its_watchdog():
    with waving("allegro-v4") as (host, process):
        psutil.Process(process.pid).children()[0].kill()
        assert "watchdog process has ended" in process.stdout.readline()
        eventually(lambda: host.safety()["hand"].safe)


@pytest.mark.parametrize(("device", "repeats"), [("leap", 20), ("allegro-v4", 3)])
def test_f2_ctrl_c_at_any_moment_and_again_during_clean_up(device, repeats, monkeypatch):
    rig, rng = patient(load_rig(DEVICES[device][0])), np.random.default_rng(0)
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    with emulate(rig) as (host, folder):
        for _ in range(repeats):
            driver = connect(rig, "hand", host, folder)
            make_safe, interrupted = driver.device.make_safe, threading.Event()

            def interrupt_clean_up(make_safe=make_safe, interrupted=interrupted):
                if interrupted.is_set():
                    time.sleep(0.02)
                    os.kill(os.getpid(), signal.SIGINT)
                    time.sleep(0.02)
                make_safe()

            monkeypatch.setattr(driver.device, "make_safe", interrupt_clean_up)
            with pytest.raises(KeyboardInterrupt), DriverLoop(driver) as loop:
                loop._request(driver.arm)
                assert not host.safety()["hand"].safe
                threading.Timer(rng.uniform(0, 0.03), os.kill, [os.getpid(), signal.SIGINT]).start()
                try:
                    time.sleep(20)
                finally:
                    interrupted.set()
            assert host.safety()["hand"].safe
    signal.signal(signal.SIGINT, previous)


@pytest.mark.filterwarnings("ignore::pytest.PytestUnhandledThreadExceptionWarning")
def test_a_bug_on_the_drivers_thread_leaves_the_hand_safe():
    rig, broken = load_rig("emulated-leap"), threading.Event()
    with (
        emulate(rig) as (host, folder),
        DriverLoop(connect(rig, "hand", host, folder), lambda _: broken.is_set() and 1 / 0) as loop,
    ):
        loop.arm()
        broken.set()
        eventually(lambda: host.safety()["hand"].safe)
        loop.close()
        for thread in threading.enumerate():  # Or its traceback would be charged to the next test.
            if thread.name == "hand":
                thread.join(10)
        with pytest.raises(Fault, match="division by zero"):
            loop.arm()
