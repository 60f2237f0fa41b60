"""One node's process: `python -m eigendex_ros.nodes.main NAME PLAN_FILE LAUNCHER_PID`."""

import gc
import importlib
import signal
import sys
import threading
from pathlib import Path

STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


def main() -> int:
    # First, so that Ctrl-C during the slow imports below is not a traceback.
    stop = threading.Event()
    for each in STOP_SIGNALS:
        signal.signal(each, lambda *_: stop.set())
    gc.disable()  # Start-up makes little garbage, and looking for it takes a tenth of the time.

    import rclpy
    from rclpy.signals import SignalHandlerOptions

    from eigendex_ros.errors import EigendexError
    from eigendex_ros.nodes.base import Launch
    from eigendex_ros.trials.plan import Plan

    name, plan_file, launcher_pid = sys.argv[1], Path(sys.argv[2]), int(sys.argv[3])
    try:
        plan = Plan.model_validate_json(plan_file.read_bytes())
    except FileNotFoundError:
        return 0  # The run ended before this node had started.
    # A node must go on talking after a signal, until the trial's log is closed.
    rclpy.init(signal_handler_options=SignalHandlerOptions.NO)
    try:
        role = name.partition("_")[0]
        module = importlib.import_module(f"eigendex_ros.nodes.{role}_node")
        node = getattr(module, f"{role.capitalize()}Node")(Launch(name, plan, launcher_pid, stop))
        gc.freeze()  # Keeps later collections short, and so out of the control loop's way.
        gc.enable()
        try:
            return node.run()
        finally:
            node.destroy_node()
    except EigendexError as error:
        print(f"eigendex: {name}: {error}", file=sys.stderr)
        return error.exit_status
    finally:
        plan_file.unlink(missing_ok=True)  # A killed launcher cannot.
        rclpy.shutdown()


if __name__ == "__main__":
    status = main()
    for each in STOP_SIGNALS:  # Python drops its handlers before it has finished exiting.
        signal.signal(each, signal.SIG_IGN)
    sys.exit(status)
