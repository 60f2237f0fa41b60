"""A node for a command that talks to ROS without a run's graph."""

import os
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import rclpy
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from rclpy.signals import SignalHandlerOptions

from eigendex_ros.nodes.launching.dds import dds_environment
from eigendex_ros.nodes.launching.run_folder import run_folder


@contextmanager
def spinning_node(name: str, namespace: str = "", hosts: Sequence[str] = ()) -> Iterator[Node]:
    """Its callbacks run on a thread. Signals stay Python's, so clean-up code still runs."""
    context, closing = rclpy.Context(), threading.Event()
    with run_folder() as folder:
        os.environ.update(dds_environment(hosts, folder))
        rclpy.init(args=[], context=context, signal_handler_options=SignalHandlerOptions.NO)
        node = Node(name, namespace=namespace, context=context, enable_rosout=False)
    executor = SingleThreadedExecutor(context=context)
    executor.add_node(node)

    def spin() -> None:
        while not closing.is_set():
            executor.spin_once(timeout_sec=0.05)

    thread = threading.Thread(target=spin, daemon=True)
    thread.start()
    try:
        yield node
    finally:
        closing.set()
        thread.join(2)
        node.destroy_node()
        rclpy.shutdown(context=context)
