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


def one_thread_a_job() -> None:
    """Call before NumPy is imported: its threads would only compete with the other jobs."""
    os.environ.update(
        OPENBLAS_NUM_THREADS="1", MKL_NUM_THREADS="1"
    )  # Their count changes rounding.
