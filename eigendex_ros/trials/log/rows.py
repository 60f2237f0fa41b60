"""Builds many messages of one layout at once."""

import numpy as np


def join_rows(count: int, *parts: bytes | np.ndarray) -> list[bytes]:
    """Each message joins the parts: bytes as they are, and of an array its own row."""
    columns = [
        np.frombuffer(part, np.uint8)[None]
        if isinstance(part, bytes)
        else np.ascontiguousarray(part).view(np.uint8).reshape(count, -1)
        for part in parts
    ]
    table, start = np.empty((count, sum(column.shape[1] for column in columns)), np.uint8), 0
    for column in columns:
        table[:, start : start + column.shape[1]] = column
        start += column.shape[1]
    return table.view(f"V{start}").ravel().tolist()
