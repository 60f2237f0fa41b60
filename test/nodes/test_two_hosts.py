"""Camera and pose on one host, policy and drivers on another, whose clocks are an hour apart."""

import shutil
import signal
import time

import numpy as np
import pytest
import yaml
from camera_host_lab import TRACKED, Hosts, reports, stamp_errors_s
from graph_runner import ros_script
from rig_lab import Lab, merged, only_error, patient_rig
from two_machines import FAR, NEAR, two_machines_or_skip

from eigendex_ros.config import ASSETS, validate
from eigendex_ros.errors import InputError
from eigendex_ros.files import write_whole
from eigendex_ros.nodes.launching.graph import Job
from eigendex_ros.nodes.link.offer import Offer
from eigendex_ros.nodes.link.timing import LinkTiming
from eigendex_ros.shapes import Box
from eigendex_ros.trials.log.reader import read_log
from eigendex_ros.trials.planning.planner import make_plan
from eigendex_ros.trials.planning.rig_setup import rig_of

HOUR_S = 3600


@pytest.fixture
def hosts():
    with Hosts(two_machines_or_skip(), HOUR_S) as hosts:
        yield hosts


def emulated_rig(hosts, name) -> str:
    path = hosts.folder / "rig.yaml"
    path.write_text(yaml.safe_dump(patient_rig(name) | {"camera_host": FAR}))
    return f"robot:={path}"


def test_the_camera_host_is_sent_the_task_and_its_mesh_over_a_poor_link(hosts):
    task = yaml.safe_load((ASSETS / "config/tasks/brushing.yaml").read_text())
    boxes = [Box(**box).surface() for box in task["tool"]["boxes"]]
    mesh = boxes[0].join(boxes)
    lines = [f"v {x} {y} {z}" for x, y, z in mesh.vertices_m]
    lines += [f"f {a} {b} {c}" for a, b, c in mesh.faces + 1]
    with hosts.camera_host() as server:
        private = hosts.folder / "private"
        (private / "my brush.obj").write_text("\n".join(lines))
        shutil.copy(ASSETS / "config/tasks/brushing.json", private)
        (private / "t.yaml").write_text(
            yaml.safe_dump(merged(task, {"tool": {"mesh": "my brush.obj"}}))
        )
        hosts.network.set_cable(delay_s=0.01, loss=0.02)
        words = (f"task:={private / 't.yaml'}", "time_limit_s:=2", "record_frames:=true")
        with hosts.run("tool_task", emulated_rig(hosts, "sharpa-iiwa"), *words) as run:
            assert run.finish() == 0, run.output
        server.expect("has ended")
        server.signal_all(signal.SIGINT)
        assert server.finish() == 0
    (score,) = run.scores()
    assert score.outcome == "time_limit" and "all safe" in run.output
    log = read_log(score.log)
    start_m = log.header.task.trajectory.start_pose[:3]
    assert np.linalg.norm(log.referee["object_pose"][0, :3] - start_m) < 0.06
    assert list((hosts.folder / "frames").glob(f"{score.log.stem}.frames/*/rgb/*"))
    assert reports(score.log, "link")[-1][1]["clock_ahead_s"] == pytest.approx(HOUR_S, abs=0.05)


def test_pose_ages_are_true_across_clocks_and_a_cut_stops_the_robot(hosts):
    """One run on a rig that counts as real: a delay, a clock step, a short cut, a lasting one."""
    near, cable = hosts.network.near.enter, hosts.network.set_cable
    with Lab(patient_rig("leap")) as lab, hosts.camera_host() as server:
        pose, ages = lab.bench.start_pose, {"pose_s": 0.5, "fault_after_s": 2}
        rig = lab.rig_file(**TRACKED, input_age=ages)
        words = (f"robot:={rig}", f"policy:={lab.policy}", "trials:=3")
        cable(delay_s=0.03)
        with hosts.tracker(pose), hosts.run("cube_reorientation", *words) as run:
            run.expect("Trial 1 waits")
            run.call("start", near)
            run.expect(r"Trial 1/3.* 0\.\d s")
            time.sleep(0.5)
            hosts.clock.set(-HOUR_S)
            stepped_s = time.time()
            run.expect(r"Trial 1/3.* 2\.\d s")
            cable(loss=1)
            cut_s = time.time()
            time.sleep(2.5)
            cable()
            run.expect("Trial 2 waits")
            first = read_log(next(run.log_dir.glob("*_001_*.mcap")))

            run.call("release", near)
            run.expect("Trial 2 waits. Home")
            run.call("start", near)
            run.expect(r"Trial 2/3.* 0\.\d s")
            cable(loss=1)
            assert f"the link to the camera host {FAR} is cut" in only_error(run)
            assert lab.safe()
            server.expect("has ended")  # And it is free for the next run.
            second = read_log(next(run.log_dir.glob("*_002_*.mcap")))

    steps_s = first.policy["stamp"] @ [1, 1e-9]
    assert np.percentile(np.abs(stamp_errors_s(first, pose)), 90) < 0.02
    assert first.policy["pose_age_s"].min() > 0.02
    assert stepped_s + 1 < steps_s[-1] < cut_s + 0.5
    assert first.end.outcome == second.end.outcome == "fault"
    assert f"nothing has come from the camera host {FAR}" in first.end.text
    assert f"camera host {FAR} is cut" in second.end.text


def test_doctor_measures_the_link_and_fails_a_slow_one(hosts):
    with Lab(patient_rig("leap")) as lab, hosts.camera_host(), hosts.tracker(lab.bench.start_pose):
        hosts.network.set_cable(delay_s=0.06)
        checks = hosts.doctor(f"robot:={lab.rig_file(**TRACKED, input_age={'pose_s': 0.2})}")
        assert lab.never_driven()
    assert {name for name in checks if not checks[name]["ok"]} == {"link: delay"}
    assert "+3600.0" in checks["link: clocks"]["detail"] or "+3599.9" in str(checks)
    assert checks["link: loss"]["ok"] and checks["/tracker/pose"]["ok"]


def test_doctor_says_what_to_start_and_still_checks_the_devices(hosts):
    with Lab(patient_rig("leap")) as lab:
        checks = hosts.doctor(f"robot:={lab.rig_file(**TRACKED)}")
    assert f"`eigendex camera-host {NEAR}` is not running" in checks["link"]["detail"]
    assert [name for name in checks if not checks[name]["ok"]] == ["link"]
    assert any(name.startswith("hand") for name in checks)


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"ROS_DOMAIN_ID": "77"}, f"ROS_DOMAIN_ID is 77 on the camera host {FAR}, but"),
        ({"robot_host": "192.0.2.3"}, f"was not started as `eigendex camera-host {NEAR}`"),
    ],
)
def test_a_camera_host_that_is_set_up_for_another_is_refused(hosts, settings, cause):
    call = f"from eigendex_ros.nodes.link.session import *; call_camera_host('{FAR}')"
    with hosts.camera_host(**settings), pytest.raises(AssertionError, match=cause):
        ros_script(call, before=hosts.network.near.enter)


def test_the_quickest_echo_sets_the_clock_and_lost_pings_are_counted():
    timing, ahead_ns = LinkTiming(), 7 * 10**12
    for index in range(40):
        timing.pinged(sent_ns := index * 50_000_000)
        out_ns = 1_000_000 if index == 8 else 30_000_000  # The others queue on the way out.
        if index % 4 == 0:
            timing.echoed(sent_ns, sent_ns + out_ns + ahead_ns, sent_ns + out_ns + 1_000_000)
    assert timing.best.ahead_ns == ahead_ns
    assert timing.loss == pytest.approx(0.75, abs=0.02)
    assert [check.ok for check in timing.checks(pose_s=0.2)] == [True, False]


def test_an_offer_carries_the_cameras_files_and_no_others(tmp_path, leap_policy):
    files = {"a/lens.yaml": b"first", "b/lens.yaml": b"\xff second", "cube.json": b"{}"}
    for name, content in files.items():
        write_whole(tmp_path / name, content)
    camera = {"intrinsics": "a/lens.yaml", "extrinsics": "b/lens.yaml"}
    rig = patient_rig("leap") | {"camera_host": FAR, "cameras": [camera], "markers": "cube.json"}
    (tmp_path / "rig.yaml").write_text(yaml.safe_dump(rig))
    words = {"robot": tmp_path / "rig.yaml", "policy": leap_policy, "log_dir": tmp_path / "logs"}
    plan = make_plan("cube_reorientation", {name: str(value) for name, value in words.items()})
    job = Job(plan=plan, leader="referee", followers=(), launcher_pid=0, folder=tmp_path)
    offer = Offer.model_validate_json(Offer.pack(job, "/rig_1").model_dump_json())
    (there := tmp_path / "there").mkdir()
    theirs = rig_of(offer.unpack(there, there))
    paths = (theirs.cameras[0].intrinsics, theirs.cameras[0].extrinsics, theirs.markers)
    assert [path.read_bytes() for path in paths] == list(files.values())
    assert set(there.iterdir()) == set(paths)


def test_an_offered_file_cannot_leave_its_folder():
    offer = {"namespace": "/rig_1", "leader": "referee", "followers": [], "plan": {}}
    with pytest.raises(InputError, match="files"):
        validate(Offer, offer | {"files": {"0-../../x": ""}}, "offer")
