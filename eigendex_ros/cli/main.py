"""Entry point: finds the commands, and turns errors into one line and an exit status."""

import atexit
import gc
import importlib
import os
import pkgutil
import sys
from io import TextIOWrapper
from typing import cast

import typer

from eigendex_ros.cli import commands
from eigendex_ros.cli.job_options import quiet_idle_threads
from eigendex_ros.errors import EigendexError


def build_app() -> typer.Typer:
    app = typer.Typer(
        help="Run, log and score dexterous-hand policies.",
        no_args_is_help=True,
        add_completion=False,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
    )
    for module in pkgutil.iter_modules(commands.__path__):
        app.add_typer(importlib.import_module(f"{commands.__name__}.{module.name}").app)
    return app


def main() -> None:
    if sys.getfilesystemencoding() == "ascii" and os.environ.get("PYTHONUTF8") != "1":
        os.environ["PYTHONUTF8"] = "1"  # Or no path with an accent could be opened or logged.
        os.execv(sys.executable, [sys.executable, *sys.orig_argv[1:]])
    gc.set_threshold(50_000)  # Imports make little garbage, and the default keeps looking for it.
    atexit.register(gc.freeze)  # Or leaving would search every library's objects, for 0.3 s.
    os.environ.setdefault("MUJOCO_GL", "disable")  # Nothing draws with OpenGL.
    quiet_idle_threads()
    os.environ.setdefault("PYTHONIOENCODING", ":backslashreplace")  # For the nodes.
    cast(TextIOWrapper, sys.stdout).reconfigure(errors="backslashreplace")
    try:
        build_app()(prog_name="eigendex")
    except EigendexError as error:
        print(f"eigendex: {error}", file=sys.stderr)
        sys.exit(error.exit_status)
    except ImportError as error:
        if not isinstance(error.__cause__, KeyboardInterrupt):  # Ctrl-C inside a C module's import.
            raise
        sys.exit(130)
    except OSError as error:
        where = f"{error.filename}: " if error.filename else ""
        print(f"eigendex: {where}{error.strerror or error}", file=sys.stderr)
        sys.exit(1)
