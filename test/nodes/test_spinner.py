"""Our own wait set, which leans on rclpy's bindings: run this on each supported ROS release."""

import secrets
import time

import pytest
import rclpy
from own_dds import LOOPBACK
from rclpy.signals import SignalHandlerOptions
from std_msgs.msg import String
from std_srvs.srv import Trigger

from eigendex_ros.nodes.core import qos
from eigendex_ros.nodes.core.spinner import Spinner


@pytest.fixture
def node(monkeypatch):
    for name, value in LOOPBACK.items():
        monkeypatch.setenv(name, value)
    context = rclpy.Context()
    rclpy.init(args=[], context=context, signal_handler_options=SignalHandlerOptions.NO)
    node = rclpy.create_node("spun", namespace=f"/test_{secrets.token_hex(3)}", context=context)
    yield node
    node.destroy_node()
    rclpy.shutdown(context=context)


def spin_until(spinner, done):
    deadline_s = time.monotonic() + 20
    while not done():
        assert time.monotonic() < deadline_s
        spinner.spin(0.05)


def test_it_serves_every_kind_of_entity_whenever_it_was_made(node):
    spinner, seen = Spinner(node), set()
    spinner.spin(0)
    node.create_subscription(String, "text", lambda message: seen.add(message.data), qos.LATCHED)
    node.create_publisher(String, "text", qos.LATCHED).publish(String(data="message"))
    node.create_timer(0.01, lambda: seen.add("timer"))
    node.create_guard_condition(lambda: seen.add("guard")).trigger()
    node.create_service(Trigger, "ask", lambda *_: Trigger.Response(message="reply"))
    client = node.create_client(Trigger, "ask")
    assert client.wait_for_service(20)
    reply = client.call_async(Trigger.Request())
    reply.add_done_callback(lambda future: seen.add(future.result().message))
    spin_until(spinner, lambda: len(seen) == 4)
    assert seen == {"message", "timer", "guard", "reply"}


def test_a_callback_that_raises_loses_no_other_message(node):
    spinner, heard = Spinner(node), []

    def hear(message):
        heard.append(int(message.data))
        if len(heard) == 2:
            raise ValueError

    node.create_subscription(String, "text", hear, qos.LOSSLESS)
    publisher = node.create_publisher(String, "text", qos.LOSSLESS)
    for number in range(20):
        publisher.publish(String(data=str(number)))
    with pytest.raises(ValueError):
        spin_until(spinner, lambda: len(heard) == 20)
    spin_until(spinner, lambda: len(heard) == 20)
    assert heard == list(range(20))


def test_with_nothing_to_do_it_sleeps_for_the_time_given(node):
    spinner = Spinner(node)
    node.destroy_subscription(node.create_subscription(String, "text", lambda _: None, 1))
    node.create_guard_condition(print)
    began_s = time.monotonic()
    spinner.spin(0.02)
    assert time.monotonic() - began_s >= 0.02
