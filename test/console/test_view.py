"""`eigendex view`, and the 3-D picture."""

import re
import signal
import subprocess
import time

import cv2
import numpy as np
from cli_runner import COMMAND, eigendex

from eigendex_ros.console.playback import Playback
from eigendex_ros.console.server import serve
from eigendex_ros.console.source import Query
from eigendex_ros.robot import Kinematics, load_robot
from eigendex_ros.trials.log.reader import read_log

# Ranges of OpenCV's hue.
HUES = {
    "arm": (8, 14),
    "handle": (21, 26),
    "goal": (60, 85),
    "waypoints": (107, 113),
    "ghost": (128, 150),
}


def seen(page, wanted, unlike=None) -> dict[str, np.ndarray]:
    """Waits for a picture with these things in it, and returns the pixels (x, y) of each."""
    deadline_s = time.monotonic() + 60
    while True:
        shot = page.locator("#view").screenshot()
        image = cv2.imdecode(np.frombuffer(shot, np.uint8), cv2.IMREAD_COLOR)[50:-70]
        hsv = cv2.cvtColor(image, cv2.COLOR_BGR2HSV)
        found = {
            name: np.argwhere(cv2.inRange(hsv, (low, 60, 120), (high, 255, 255)))[:, ::-1]
            for name, (low, high) in HUES.items()
            if name in wanted
        }
        changed = unlike is None or abs(len(found["arm"]) / len(unlike["arm"]) - 1) > 0.1
        if changed and all(len(pixels) > 10 for pixels in found.values()):
            return found
        assert time.monotonic() < deadline_s, {name: len(each) for name, each in found.items()}


def test_the_scene_is_drawn_the_right_way_round_and_zooms(log, drawing_page):
    with serve(Playback(log)) as address:
        drawing_page.goto(address)
        first = seen(drawing_page, ("arm", "handle", "goal", "waypoints"))
        arm, handle, goal = (np.median(first[name], axis=0) for name in ("arm", "handle", "goal"))
        assert goal[1] < handle[1]  # The first waypoint is above the hammer.
        assert arm[0] > handle[0]  # Seen from +x and -y, the base is to the right of the table.

        drawing_page.mouse.move(250, 250)
        drawing_page.mouse.wheel(0, 500)
        assert len(seen(drawing_page, ("arm",), unlike=first)["arm"]) < len(first["arm"])


def test_the_ghost_is_drawn_while_a_trial_waits(console, drawing_page):
    drawing_page.goto(console.address)
    found = seen(drawing_page, ("ghost", "waypoints"))
    assert np.median(found["ghost"][:, 1]) > np.median(found["waypoints"][:, 1])


def test_playback_shows_what_the_log_holds_at_that_moment(log):
    logged, playback = read_log(log), Playback(log)
    kinematics = Kinematics(load_robot("iiwa14-sharpa"), logged.header.joint_names)
    for time_s, tick in ((-1, 0), (0.5, 30), (99, -1)):
        state = playback.state(Query(time_s=time_s))
        links = kinematics.link_poses(logged.policy["q_rad"][[tick]])[0]
        np.testing.assert_array_equal(state.links, links)
        np.testing.assert_array_equal(state.object, logged.referee["object_pose"][tick])
        assert state.progress.time_s == logged.referee["time_s"][tick]


def test_view_scrubs_plays_and_ends_on_ctrl_c(log, page, expect):
    before = log.read_bytes()
    with subprocess.Popen([*COMMAND, "view", log], stdout=subprocess.PIPE, text=True) as viewer:
        try:
            page.goto(re.search(r"http://127\.0\.0\.1:\d+/", viewer.stdout.readline())[0])
            page.locator("#scrubber").fill("30")
            expect(page.locator("#time")).to_have_text("0.5 of 1 s")
            page.get_by_role("button", name="Play").click()
            expect(page.locator("#time")).to_have_text("1.0 of 1 s")
            expect(page.locator("#scrubber")).to_have_value("60")
            expect(page.locator("#stop")).to_be_hidden()
            viewer.send_signal(signal.SIGINT)
            assert viewer.wait(30) == 0
        finally:
            viewer.kill()
    assert log.read_bytes() == before


def test_view_refuses_what_is_not_a_log(tmp_path):
    (tmp_path / "notes.mcap").write_text("no")
    result = eigendex("view", tmp_path / "notes.mcap")
    assert (result.returncode, result.stderr.count("\n")) == (2, 1)
    assert "not an MCAP file" in result.stderr
