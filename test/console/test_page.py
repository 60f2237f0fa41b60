"""The operator's page in a real browser, in front of a scripted run."""

import cv2
import numpy as np

from eigendex_ros.console import live, trial_list
from eigendex_ros.console.source import NodeHealth, Reply
from eigendex_ros.samples import PoseSample
from eigendex_ros.trials.log import messages
from eigendex_ros.trials.log.schema import make_header
from eigendex_ros.trials.log.writer import LogWriter
from eigendex_ros.trials.planning.rig_setup import age_limits
from eigendex_ros.trials.steps.input_age import Tick
from eigendex_ros.trials.steps.referee_steps import RefereeSteps
from eigendex_ros.trials.study.notes import read_notes

MARKUP = "<img src=x onerror=alert(1)> & <b>ü</b>"


def button(page, name):
    return page.get_by_role("button", name=name)


def test_buttons_follow_what_the_referee_accepts(console, page, expect):
    page.goto(console.address)
    expect(page.locator("#prompt")).to_have_text("Place the hammer.")
    expect(page.locator("#requests button:enabled")).to_have_text(["Start", "Home"])
    expect(page.locator("#no-webgl")).to_be_visible()

    console.graph.reply = Reply("refused", "the hand is too hot")
    button(page, "Start").click()
    expect(page.locator("#request-status")).to_have_text("Start was refused: the hand is too hot")

    console.graph.change(requests=["dropped", "tracker_failed"])
    console.graph.reply = Reply("done", "")
    button(page, "The tracker failed").click()
    expect(page.locator("#request-status")).to_be_empty()
    expect(button(page, "Start")).to_be_disabled()
    assert console.graph.asked == ["start", "tracker_failed"]


def test_escape_stops_while_typing_and_while_another_request_hangs(console, page, expect):
    page.goto(console.address)
    with page.expect_request("**/request/home"):
        button(page, "Home").click()
    page.locator("#text").press("Escape")
    expect(page.locator("#stop-status")).to_have_text("Stop was delivered.")
    assert "stop" in console.graph.asked and not console.graph.homed.is_set()


def test_stop_works_when_the_rest_of_the_page_is_broken(console, page, expect):
    page.route("**/main.js", lambda route: route.abort())
    page.goto(console.address)
    button(page, "Stop").click()
    expect(page.locator("#stop-status")).to_have_text("Stop was delivered.")
    assert console.graph.asked == ["stop"]


def test_a_stop_that_does_not_arrive_says_so(console, page, expect):
    page.goto(console.address)
    console.graph.reply = Reply("undelivered", "the referee cannot be reached")
    button(page, "Stop").click()
    expect(page.locator("#stop-status")).to_contain_text("NOT CONFIRMED: the referee cannot")

    page.context.set_offline(True)
    expect(page.locator("#link-status")).to_contain_text("No connection")
    expect(button(page, "Start")).to_be_disabled()
    button(page, "Stop").press("Enter")
    expect(page.locator("#stop-status")).to_contain_text("NOT CONFIRMED: the console does not")

    page.context.set_offline(False)
    expect(button(page, "Start")).to_be_enabled()
    expect(page.locator("#stop-status")).to_contain_text("NOT CONFIRMED")


def test_it_shows_placement_camera_health_and_score(console, page, expect, monkeypatch):
    monkeypatch.setattr(live, "STALE_S", 600)
    trial = console.plan.trial(1)
    beside = trial.start_pose + np.array([0.05, 0, 0, 0, 0, 0, 0])
    jpeg = cv2.imencode(".jpg", np.zeros((48, 64, 3), np.uint8))[1].ravel()
    picture = messages.PREVIEW.encode(header=messages.header(0), format="jpeg", data=jpeg)
    console.publish(messages.OBJECT_POSE, messages.encode_pose(0, beside))
    console.publish(messages.PREVIEW, picture)
    health = [
        NodeHealth("pose", "warning", "", {"state": "coasting"}),
        NodeHealth("hand", "error", MARKUP, {"rate_hz": 499.73, "hot": False, "limited": {}}),
    ]
    console.graph.change(health=health, prompt=MARKUP)
    page.goto(console.address)
    expect(page.locator("#key-ghost")).to_have_text("Place the hammer here: 5.0 cm and 0° away")
    expect(page.locator("#camera img")).to_have_js_property("naturalWidth", 64)
    expect(page.locator("#camera figcaption")).to_have_text("Camera · coasting")
    expect(page.locator("#health [data-kind=error] span")).to_have_text(f"{MARKUP} · rate_hz 500")
    expect(page.locator("#prompt")).to_have_text(MARKUP)

    at_goal = PoseSample(2 * 10**9, np.array(trial.task.trajectory.goals[0]))
    referee = RefereeSteps(trial, 0, age_limits(console.plan, trial))
    referee.judge(Tick(2 * 10**9, None, at_goal))
    console.publish(messages.REFEREE_RECORD, referee.records.take_one())
    console.graph.change(phase="running")
    expect(page.locator(".score")).to_have_text("1 of 39 waypoints")
    expect(page.locator("#time")).to_have_text("2.0 of 300 s")
    expect(page.locator("#key-ghost")).to_be_hidden()

    monkeypatch.setattr(live, "STALE_S", 0)
    expect(page.locator("#camera figcaption")).to_have_text("Camera · no new picture")
    expect(page.locator("#key-stale")).to_have_text("Not measured now: robot, object")


def test_a_note_stays_with_its_trial_and_a_void_needs_a_reason(console, page, expect):
    first, second = map(console.plan.trial, (1, 2))
    LogWriter(first.log, make_header(console.plan, first)).close()
    console.graph.change(phase="running")
    page.goto(console.address)
    expect(button(page, "Void trial 1")).to_be_disabled()
    page.fill("#text", MARKUP)

    LogWriter(second.log, make_header(console.plan, second)).close()
    console.graph.change(trial=2)
    expect(page.locator("#trials label")).to_have_count(2)
    page.press("#text", "Enter")
    expect(page.locator("#trials [data-kind=note]")).to_have_text(MARKUP)

    page.fill("#text", "x" * 3000)
    button(page, "Void trial 2").click()
    expect(page.locator("#annotate-status")).to_contain_text("Not saved: 3,000 characters")
    expect(page.locator("#text")).to_have_value("x" * 3000)
    page.fill("#text", "the cable snagged")
    button(page, "Void trial 2").click()
    expect(page.locator("#trials [data-kind=void]")).to_contain_text("voided: the cable snagged")

    saved = [[(n.kind, n.text) for n in read_notes(t.log, t.id)] for t in (first, second)]
    assert saved == [[("note", MARKUP)], [("void", "the cable snagged")]]


def test_a_late_page_gets_every_score(console, log, page, expect, monkeypatch):
    monkeypatch.setattr(trial_list, "_SCORING_S", 0.002)
    for number in (1, 2):
        console.plan.trial(number).log.write_bytes(log.read_bytes())
    console.plan.trial(3).log.write_text("not a log")
    console.graph.change(phase="ended", trial=3)
    page.goto(console.address)
    expect(page.locator("#trials span")).to_have_text(["", *["0/39 waypoints (0%)"] * 2])

    console.graph.change(phase="finished")
    expect(page.locator("#link-status")).to_contain_text("The run has ended")
    expect(page.locator("#trials")).to_contain_text("not an MCAP file")
