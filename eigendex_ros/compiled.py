"""Turns small numeric functions into machine code."""

from collections.abc import Callable
from typing import Any

from numba import njit


def kernel(
    signature: str | None = None, *, brief: bool = False, checked: bool = False
) -> Callable[[Callable[..., Any]], Any]:
    """Compiles a function and caches it on disk.

    With a signature that happens on import, so no tick or frame waits for the compiler. One without
    is a helper, which other kernels take in. A `brief` one keeps Python's lock, because winning
    that back from another thread could take far longer than the work. A `checked` one raises
    IndexError where another would read past an array's end.
    """
    options: dict[str, Any] = {"nogil": not brief, "boundscheck": checked}
    options |= {"error_model": "numpy", "forceinline": not signature}

    def compile_it(function: Callable[..., Any]) -> Any:
        try:
            return njit(signature, cache=True, **options)(function)
        except RuntimeError:  # Neither the package's folder nor the user's home is writable.
            return njit(signature, **options)(function)

    return compile_it
