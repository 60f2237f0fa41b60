"""A system clock that a test can step, for the processes that it starts and for no others.

libfaketime leaves a wait that is under way as long as it was. The kernel does not: a deadline on
the system clock moves with that clock. So this preloads a few lines of its own.
"""

import shutil
import struct
import subprocess
from pathlib import Path

_SOURCE = r"""
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <semaphore.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <unistd.h>

static long ahead_s(void) {
    static volatile long *shared;
    if (!shared) {
        int file = open(AHEAD_FILE, O_RDONLY);
        shared = mmap(0, sizeof(long), PROT_READ, MAP_SHARED, file, 0);
        close(file);
    }
    return *shared;
}
int clock_gettime(clockid_t clock, struct timespec *now) {
    static int (*real)(clockid_t, struct timespec *);
    if (!real) real = dlsym(RTLD_NEXT, "clock_gettime");
    int result = real(clock, now);
    if (clock == CLOCK_REALTIME || clock == CLOCK_REALTIME_COARSE) now->tv_sec += ahead_s();
    return result;
}
int gettimeofday(struct timeval *result, void *zone) {
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    *result = (struct timeval){now.tv_sec, now.tv_nsec / 1000};
    return 0;
}
#define REAL(deadline) (&(struct timespec){deadline->tv_sec - ahead_s(), deadline->tv_nsec})
int pthread_cond_timedwait(pthread_cond_t *c, pthread_mutex_t *m, const struct timespec *deadline) {
    if (deadline->tv_sec < 1000000000)
        return pthread_cond_clockwait(c, m, CLOCK_MONOTONIC, deadline);
    for (;;) {
        long before_s = ahead_s();
        int result = pthread_cond_clockwait(c, m, CLOCK_REALTIME, REAL(deadline));
        if (result != ETIMEDOUT || ahead_s() >= before_s) return result;
    }
}
int pthread_mutex_timedlock(pthread_mutex_t *m, const struct timespec *deadline) {
    return pthread_mutex_clocklock(m, CLOCK_REALTIME, REAL(deadline));
}
int sem_timedwait(sem_t *s, const struct timespec *deadline) {
    return sem_clockwait(s, CLOCK_REALTIME, REAL(deadline));
}
"""


class SteppedClock:
    def __init__(self, folder: Path, ahead_s: int = 0) -> None:
        if not shutil.which("cc"):
            import pytest

            pytest.skip("needs a C compiler, to fake the clock")
        self._file, library = folder / "clock-ahead", folder / "stepped-clock.so"
        self._file.touch()
        self.set(ahead_s)
        options = ["-shared", "-fPIC", f'-DAHEAD_FILE="{self._file}"', "-o", library]
        subprocess.run(["cc", *options, "-xc", "-", "-ldl"], input=_SOURCE.encode(), check=True)
        self.environment = {"LD_PRELOAD": str(library)}

    def set(self, ahead_s: int) -> None:
        with self._file.open("r+b") as file:
            file.write(struct.pack("l", ahead_s))
