import json

import pytest
from cli_runner import eigendex
from study_bench import run_all, start, write_plan, write_trial

from eigendex_ros.trials.log import messages
from eigendex_ros.trials.log.schema import make_header
from eigendex_ros.trials.log.writer import LogWriter
from eigendex_ros.trials.study.closing import end_early
from eigendex_ros.trials.study.logged import read_trials
from eigendex_ros.trials.study.notes import add_note

NAME = "</text></svg><img src=x onerror=alert(1)>"
NOTE = "<script>document.title = 'run'</script> $x^$ {{ 7 * 7 }}"


def test_the_report_in_a_browser(browser, policies, tmp_path):
    named = dict(zip(("walrus", NAME), policies.values(), strict=True))
    plan = start(write_plan(tmp_path / "p.yaml", named, trials=4), tmp_path)
    add_note(run_all(plan, count=7)[0], NOTE)
    guard = {"simulator": {"limited": {"speed": 12}, "rejected": {}}}
    write_trial(plan, 8, 1, "fault", text="the guard tripped", guard=guard)
    end_early(plan.arguments.log_dir, "")

    page, requests = browser.new_page(viewport={"width": 1000, "height": 800}), []
    page.on("request", lambda request: requests.append(request.url))
    page.goto(url := (tmp_path / "p/results/report.html").as_uri())
    assert requests == [url] and page.title() == "p"
    assert page.locator("script, img").count() == 0
    text = page.inner_text("body")
    for expected in (NAME, NOTE, "the guard tripped", "paired t", plan.policies[0].sha256):
        assert expected in text
    assert page.locator("tr", has_text="speed").inner_text().split()[-2:] == ["1", "12"]
    assert page.locator("tr", has_text="Pose age").inner_text().split()[-1] == "40.00"
    assert page.locator("table.trials tbody tr").count() == 8
    for figure in ("scores", "progress", "endings", "timing"):
        assert page.locator(f"#{figure} svg").bounding_box()["height"] > 100
    assert page.evaluate("document.documentElement.scrollWidth") <= 1000


@pytest.mark.parametrize("trials", [0, 1])
def test_a_study_that_ends_before_its_first_block_still_has_a_report(plan_file, tmp_path, trials):
    plan = start(plan_file, tmp_path)
    run_all(plan, count=trials)
    assert "walrus has no counted trial" in end_early(plan.arguments.log_dir, "wrong hand")
    assert "wrong hand" in (tmp_path / "plan/results/report.html").read_text("utf-8")


def test_a_report_from_a_table(tmp_path):
    (tmp_path / "t.csv").write_text("Method;Score\na;1,5\na;2\nb;4\n")
    result = eigendex("report", "t.csv", "-o", "out/r.html", cwd=tmp_path)
    assert result.returncode == 0, result.stderr
    assert "1.75" in (tmp_path / "out/r.html").read_text("utf-8")


def test_a_closed_log_ends_with_what_a_full_reading_finds(plan_file, tmp_path):
    plan = start(plan_file, tmp_path)
    logs = [write_trial(plan, number, 3, crash=number == 2) for number in (1, 2)]
    closed, crashed = read_trials(logs)
    assert closed.digest == crashed.digest and closed.digest.goal_times_s == (1, 2, 3)
    assert closed.digest.timing["period"].max_s == pytest.approx(0.05)
    assert (closed.score.outcome, crashed.score.outcome) == ("stuck", "incomplete")


def test_the_hottest_motor_is_kept(plan_file, tmp_path):
    plan = start(plan_file, tmp_path)
    log = LogWriter(plan.trial(1).log, make_header(plan, plan.trial(1)))
    for text in (json.dumps({"a": 41, "b": 55.5}), json.dumps({"a": 50}), "warm"):
        pair = messages.make("diagnostic_msgs/msg/KeyValue", "temperatures_c", text)
        entry = messages.make("diagnostic_msgs/msg/DiagnosticStatus", 0, "hand", "", "", [pair])
        data = messages.DIAGNOSTICS.encode(header=messages.header(0), status=[entry])
        log.write(messages.DIAGNOSTICS, 0, data)
    log.close()
    assert read_trials([log.path])[0].digest.hottest_c == {"hand": 55.5}
