"""The console in a real graph, pressed in a real browser."""

import re
from contextlib import contextmanager

import pytest
from graph_runner import Run, ros_script
from rig_lab import Lab, merged, patient_rig

from eigendex_ros.hardware.devices import dynamixel

_SUBSCRIPTIONS = """
import sys, time, rclpy
rclpy.init()
node, deadline_s = rclpy.create_node("looker"), time.monotonic() + 60
space, wanted, topics = sys.argv[1], set(sys.argv[2:]), set()
while topics != wanted and time.monotonic() < deadline_s:
    time.sleep(0.1)
    if ("console", space) in node.get_node_names_and_namespaces():
        found = node.get_subscriber_names_and_types_by_node("console", space)
        topics = {name.removeprefix(space + "/") for name, _ in found}
print(*sorted(topics))
"""


@pytest.fixture
def cube_run(tmp_path, leap_policy):
    @contextmanager
    def start(*words):
        words += ("hand:=leap", f"policy:={leap_policy}", "pose:=truth", "trials:=2")
        words += ("autostart:=false", "console:=true")
        with Run("cube_reorientation", tmp_path / "logs", *words) as run:
            address = run.expect(r"The console is at (\S+)")[1]
            yield run, run.nodes()["console"], address

    return start


def test_an_operator_runs_stops_and_sees_the_scores(cube_run, page, expect):
    with cube_run() as (run, console, address):
        listening = [each.laddr.ip for each in console.net_connections("tcp")]
        assert listening == ["127.0.0.1"]
        page.goto(address)
        expect(page.locator("#key-ghost")).to_contain_text("Place the cube")
        expect(page.locator("#health [data-kind=ok]")).to_have_count(len(run.nodes()) - 1)
        page.get_by_role("button", name="Start").click()
        expect(page.locator("#time")).to_contain_text("of 120 s")
        expect(page.locator("#key-stale")).to_be_hidden()
        page.keyboard.press("Escape")
        expect(page.locator("#title")).to_contain_text("Trial 2 of 2")
        expect(page.locator("#trials")).to_contain_text("operator stop")
        expect(page.locator("#time")).to_have_text("\N{EN DASH}")

        page.goto("about:blank")
        run.expect("Trial 2 waits")
        slow = ["diagnostics", "trial/stage"]
        assert ros_script(_SUBSCRIPTIONS, run.namespace, *slow).split() == slow
        page.goto(address)
        expect(page.locator("#trials")).to_contain_text("operator stop")
        page.get_by_role("button", name="End the run").click()
        assert run.finish() == 0


def test_a_frozen_console_is_ignored_and_a_frozen_referee_is_not(cube_run, page, expect):
    with cube_run("time_limit_s:=2") as (run, console, address):
        page.goto(address)
        with page.expect_response("**/request/start"):
            page.get_by_role("button", name="Start").click()
        console.suspend()
        run.expect("Trial 2 waits")
        assert [score.outcome for score in run.scores()] == ["time_limit"]
        console.resume()
        expect(page.locator("#trials")).to_contain_text("time limit after 2.0 s")

        run.nodes()["referee"].suspend()
        page.keyboard.press("Escape")
        expect(page.locator("#stop-status")).to_contain_text("NOT CONFIRMED")


def test_an_operator_answers_for_a_drop_releases_and_rearms(page, expect):
    def press(name):
        with page.expect_response("**/request/*") as reply:
            page.get_by_role("button", name=name).click()
        assert reply.value.json()["result"] == "done"

    rig = merged(patient_rig("leap"), {"input_age": {"pose_s": 0.5, "fault_after_s": 1}})
    with Lab(rig) as lab, lab.run("trials:=3", "console:=true") as run:
        address = r"The console is at (\S+)"
        page.goto((re.search(address, run.output) or run.expect(address))[1])
        run.start_trial()
        lab.track(seen=lambda: False)
        press("It was dropped")
        expect(page.locator("#trials")).to_contain_text("dropped")
        expect(page.get_by_role("button", name="Start")).to_be_disabled()
        lab.track()
        grasp = lab.host.devices["hand"].get(dynamixel.GOAL).copy()
        press("Release")
        expect(page.get_by_role("button", name="Start")).to_be_enabled()
        assert (lab.host.devices["hand"].get(dynamixel.GOAL) != grasp).any()

        lab.host.inject("hand", motor_error=(5, 0x20))
        expect(page.locator("#prompt")).to_contain_text("mf_rot reports overload")
        run.wait(lab.safe)
        press("Re-arm")
        expect(page.get_by_role("button", name="Start")).to_be_enabled()
        assert not lab.safe()  # The motors are on again.
        assert run.scores()[-1].outcome == "dropped"
