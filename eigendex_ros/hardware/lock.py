"""One run at a time on a device."""

import errno
import hashlib
import socket

from eigendex_ros.errors import Fault


def lock_device(address: str) -> socket.socket:
    """Held until it is closed or its process dies. Raises Fault if another run has it.

    An abstract Unix socket leaves no file behind, and holds between users.
    """
    lock = socket.socket(socket.AF_UNIX)
    try:
        lock.bind(f"\0eigendex-device-{hashlib.sha256(address.encode()).hexdigest()[:32]}")
    except OSError as error:
        lock.close()
        if error.errno == errno.EADDRINUSE:
            raise Fault(f"{address} is in use by another run; end that run first") from None
        raise
    return lock
