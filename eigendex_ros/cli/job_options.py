"""What the commands that spread jobs over cores share."""

import os
from typing import Annotated

import typer

ClusterAddress = Annotated[
    str | None,
    typer.Option(metavar="ADDRESS", help="Run on a Ray cluster: its head's HOST:PORT, or auto."),
]
ClusterTimeout = Annotated[
    float, typer.Option(min=2, metavar="SECONDS", help="How long a cluster's worker may be silent.")
]
CLUSTER_TIMEOUT_S = 60.0


def quiet_idle_threads() -> None:
    """Call before NumPy is imported. Idle threads spin, and take the cores from MuJoCo's."""
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    os.environ.setdefault("GOMP_SPINCOUNT", "20000")  # Still bridges the gaps in a torch update.


def one_thread_a_job() -> None:
    """Call before NumPy is imported. The number of its threads changes its rounding."""
    os.environ.update(OPENBLAS_NUM_THREADS="1", MKL_NUM_THREADS="1")
