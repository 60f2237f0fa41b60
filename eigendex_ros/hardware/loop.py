"""Runs a driver on its own thread, which alone touches the bus, and so is never interrupted."""

import atexit
import signal
import sys
import threading
import time
from collections import deque
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Future, wait
from contextlib import suppress
from types import FrameType
from typing import Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from eigendex_ros.errors import EigendexError, Fault, InputError, one_line
from eigendex_ros.hardware.device import Check, Reading
from eigendex_ros.hardware.driver import Driver, Status

T = TypeVar("T")
_REQUEST_S = 10.0
_SWITCH_INTERVAL_S = 0.0005  # Python's 5 ms would let another thread take a whole tick.
_MAX_WAITING_COMMANDS = 16


class DriverLoop:
    """A context manager whose methods any thread may call; see `Driver` for what they do.

    Leaving it by any path takes the safe action. Where SIGTERM or SIGHUP would have ended the
    process on the spot, they raise SystemExit instead.
    """

    def __init__(self, driver: Driver, on_reading: Callable[[Reading], None] | None = None) -> None:
        self.driver, self.joint_names, self._on_reading = driver, driver.joint_names, on_reading
        self._requests: deque[tuple[Callable[[float], Any], Future]] = deque()
        self._commands: deque[tuple] = deque(maxlen=_MAX_WAITING_COMMANDS)
        self._observed: dict[tuple[str, ...], ArrayLike] = {}
        self._closing, self._closed = threading.Event(), threading.Event()
        self._opened: Future[None] = Future()
        self._thread = threading.Thread(target=self._run, name=driver.name, daemon=True)

    def __enter__(self) -> "DriverLoop":
        sys.setswitchinterval(_SWITCH_INTERVAL_S)
        if threading.current_thread() is threading.main_thread():
            for number in (signal.SIGTERM, signal.SIGHUP):
                if signal.getsignal(number) == signal.SIG_DFL:
                    signal.signal(number, _exit)
        atexit.register(self.close)
        self._thread.start()
        try:
            self._result(self._opened)
        except BaseException:
            self.close()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Waits for the safe action, through any further Ctrl-C."""
        deadline_s = time.monotonic() + _REQUEST_S
        while (
            self._thread.is_alive() and not self._closed.is_set() and time.monotonic() < deadline_s
        ):
            with suppress(KeyboardInterrupt, SystemExit):
                self._closing.set()
                self._closed.wait(0.1)
        atexit.unregister(self.close)

    @property
    def reading(self) -> Reading | None:
        return self.driver.reading

    @property
    def thread_id(self) -> int:
        """The kernel's, once the loop has been entered."""
        assert self._thread.native_id
        return self._thread.native_id

    def status(self) -> Status:
        return self.driver.status()

    def command(self, names: Sequence[str], q_rad: ArrayLike, age_s: float, source: str) -> None:
        """Never blocks. `age_s` is how long ago the command was made."""
        self._commands.append((names, np.array(q_rad), time.monotonic() - age_s, source))

    def observe(self, names: Sequence[str], q_rad: ArrayLike) -> None:
        self._observed[tuple(names)] = np.array(q_rad)

    def checks(self) -> list[Check]:
        return self._request(lambda _: self.driver.checks())

    def arm(self) -> None:
        """Returns once the device holds its measured pose."""
        self._request(self.driver.arm)
        while (status := self._request(lambda _: self.status())).mode == "arming":
            pass
        if status.fault:
            raise Fault(f"{self.driver.name}: {status.fault}")

    def start(self, source: str, period_s: float) -> None:
        self._request(lambda now_s: self.driver.start(now_s, source, period_s))

    def hold(self) -> None:
        self._request(lambda _: self.driver.guard.hold())

    def release(self, pose_rad: Mapping[str, float]) -> None:
        self._request(lambda _: self.driver.release(pose_rad))

    def home(self, pose_rad: Mapping[str, float]) -> None:
        self._request(lambda _: self.driver.home(pose_rad))

    def stop(self) -> None:
        self._request(lambda _: self.driver.stop())

    def _request(self, action: Callable[[float], T]) -> T:
        if self._closed.is_set():
            raise Fault(f"{self.driver.name}: {self.driver.guard.fault or 'the driver has ended'}")
        future: Future[T] = Future()
        self._requests.append((action, future))
        return self._result(future)

    def _result(self, future: "Future[T]") -> T:
        if not wait([future], _REQUEST_S).done:
            future.cancel()  # A request that was given up on must not move anything later.
            raise Fault(f"{self.driver.name}: the driver did not answer in {_REQUEST_S:g} s")
        try:
            return future.result()
        except EigendexError as error:
            kind = InputError if isinstance(error, InputError) else Fault
            raise kind(f"{self.driver.name}: {error}") from None

    def _run(self) -> None:
        try:
            self.driver.open()
            self.driver.tick(time.monotonic())
            if self._opened.set_running_or_notify_cancel():
                self._opened.set_result(None)
                self._spin()
        except BaseException as error:
            self.driver.guard.stop(f"the driver failed: {one_line(error)}")
            if self._opened.done():
                raise
            self._opened.set_exception(error)
        finally:
            try:
                self.driver.close()
            finally:
                self._closed.set()

    def _spin(self) -> None:
        driver, due_s = self.driver, time.monotonic()
        while not self._closing.is_set():
            while self._commands:
                names, q_rad, made_s, source = self._commands.popleft()
                now_s = time.monotonic()
                driver.command(now_s, names, q_rad, now_s - made_s, source)
            while self._observed:
                driver.observe(*self._observed.popitem())
            reading = driver.tick(time.monotonic())
            if reading is not None and self._on_reading:
                self._on_reading(reading)
            if self._requests:
                self._serve(*self._requests.popleft())
            now_s = time.monotonic()
            due_s = max(due_s + driver.guard.tick_s, now_s)  # Missed ticks are not made up.
            time.sleep(due_s - now_s)

    @staticmethod
    def _serve(action: Callable[[float], Any], future: Future) -> None:
        if future.set_running_or_notify_cancel():
            try:
                future.set_result(action(time.monotonic()))
            except Exception as error:
                future.set_exception(error)
                if not isinstance(error, EigendexError):
                    raise


def _exit(number: int, _: FrameType | None) -> None:
    raise SystemExit(128 + number)
