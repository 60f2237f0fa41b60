import json
import shutil

import numpy as np
import pytest
from cli_runner import eigendex, eigendex_json
from hypothesis import given
from hypothesis import strategies as st
from mcap.reader import make_reader
from mcap_ros2.decoder import DecoderFactory
from policies import random_policy
from rosbags.highlevel import AnyReader

from eigendex_ros.errors import Fault, InputError
from eigendex_ros.trials.analysis.replay import replay_log
from eigendex_ros.trials.analysis.score import score_log, score_paths
from eigendex_ros.trials.evaluation import direct_trial, evaluate
from eigendex_ros.trials.log import messages
from eigendex_ros.trials.log.reader import read_log
from eigendex_ros.trials.log.repair import repair_log
from eigendex_ros.trials.log.scan import scan
from eigendex_ros.trials.log.writer import LogWriter
from eigendex_ros.trials.planning.planner import make_plan

TOPICS = {"joint_states", "joint_commands", "object_pose", "goal_pose", "events"}
TOPICS |= {"policy/record", "referee/record"}


@pytest.fixture(scope="module")
def live(tmp_path_factory, leap_policy):
    """A finished trial with some successes, flushed at every tick."""
    values = {"hand": "leap", "policy": str(leap_policy), "pose": "truth", "tolerance_rad": "2.6"}
    values |= {"time_limit_s": "3", "log_dir": str(tmp_path_factory.mktemp("logs"))}
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(direct_trial, "_FLUSH_EVERY_S", 0)
        (score,) = evaluate.evaluate(make_plan("cube_reorientation", values))
    assert score.outcome == "time_limit"
    assert score.reached > 0
    return score


def decoded_topics(path):
    with path.open("rb") as file:
        reader = make_reader(file, validate_crcs=True, decoder_factories=[DecoderFactory()])
        topics = [channel.topic[1:] for _, channel, _, _ in reader.iter_decoded_messages()]
    with AnyReader([path]) as bag:
        assert len([bag.deserialize(raw, c.msgtype) for c, _, raw in bag.messages()]) == len(topics)
    return set(topics)


def test_standard_readers_open_a_log_and_find_its_summary(live):
    assert decoded_topics(live.log) == TOPICS
    with live.log.open("rb") as file:
        notes = [json.loads(each.metadata["json"]) for each in make_reader(file).iter_metadata()]
    assert notes[0]["format_version"] == 1
    assert notes[0]["policy"]["sha256"] == live.policy_sha256
    assert notes[-1]["consecutive_successes"] == live.reached


def test_score_repeats_the_live_result_and_writes_nothing(live):
    def state():
        return {path: path.stat().st_mtime_ns for path in live.log.parent.rglob("*")}

    before = state()
    result = eigendex_json("score", live.log.parent, live.log)
    (trial,) = result["trials"]
    assert (trial["outcome"], trial["duration_s"]) == ("time_limit", 3)
    assert result["mean"] == trial["consecutive_successes"] == live.reached
    assert state() == before


def test_replay_repeats_the_targets_and_shows_another_policy_apart(live, tmp_path):
    result = eigendex_json("replay", live.log)
    assert (result["steps"], result["max_target_error_rad"]) == (60, 0)
    other = random_policy(tmp_path / "other.onnx", "playground-leap", seed=1)
    assert replay_log(live.log, other).max_target_error_rad > 0.01


@given(share=st.floats(0.05, 0.8), zeros=st.sampled_from([0, 4096]))
def test_a_log_cut_anywhere_keeps_its_start_and_is_incomplete(live, tmp_path_factory, share, zeros):
    content, path = live.log.read_bytes(), tmp_path_factory.getbasetemp() / "cut.mcap"
    path.write_bytes(content[: int(share * len(content))] + bytes(zeros))
    log = read_log(path)
    assert score_log(log).outcome == "incomplete"
    kept = log.policy.get("q_target_rad", np.zeros((0, 16)))
    assert len(kept) >= 60 * share - 6
    np.testing.assert_array_equal(kept, read_log(live.log).policy["q_target_rad"][: len(kept)])


@given(share=st.floats(0, 0.999), flip=st.integers(1, 255))
def test_a_damaged_byte_never_raises_the_score(live, tmp_path_factory, share, flip):
    content, path = bytearray(live.log.read_bytes()), tmp_path_factory.getbasetemp() / "bad.mcap"
    content[int(share * len(content))] ^= flip
    path.write_bytes(content)
    try:
        score = score_log(read_log(path))
    except InputError:
        return
    assert score.reached <= live.reached
    assert score.outcome in ("fault", "incomplete") or score.duration_s == live.duration_s


def test_a_repaired_copy_opens_everywhere_and_counts_once(live, tmp_path):
    (cut := tmp_path / "cut.mcap").write_bytes(live.log.read_bytes()[:60_000])
    assert eigendex("repair", cut, "-o", tmp_path / "whole.mcap").returncode == 0
    assert decoded_topics(tmp_path / "whole.mcap") == TOPICS
    (score,) = score_paths([tmp_path])
    assert (score.outcome, score.duration_s) == ("incomplete", score_log(read_log(cut)).duration_s)
    with pytest.raises(InputError, match="already exists"):
        repair_log(cut, cut)


def test_a_repaired_copy_keeps_the_order_of_records_whose_clock_was_set_back(live, tmp_path):
    raw = scan(live.log, lambda _: True)
    writer = LogWriter(tmp_path / "stepped.mcap", read_log(live.log).header)
    for topic in (messages.POLICY_RECORD, messages.REFEREE_RECORD, messages.EVENTS):
        for number, data in enumerate(raw.messages[topic.name]):
            writer.write(topic, number % 40, data)
    writer.flush()
    copy = repair_log(writer.path, tmp_path / "whole.mcap")
    assert (copy.outcome, copy.reached) == (writer.close().outcome, live.reached)


@pytest.mark.parametrize("lost", [10, -1])
def test_a_lost_record_is_a_fault(live, tmp_path, lost):
    raw = scan(live.log, lambda _: True)
    del raw.messages["policy/record"][lost]
    writer = LogWriter(tmp_path / "gap.mcap", read_log(live.log).header)
    for topic in (messages.POLICY_RECORD, messages.REFEREE_RECORD, messages.EVENTS):
        for data in raw.messages[topic.name]:
            writer.write(topic, 0, data)
    score = writer.close()
    assert (score.outcome, score.reason) == ("fault", "the policy's records have a gap")


def test_a_log_is_never_overwritten(live):
    with pytest.raises(Fault, match="already exists"):
        LogWriter(live.log, read_log(live.log).header)


def test_a_newer_format_is_refused(live, tmp_path):
    path = tmp_path / "newer.mcap"
    path.write_bytes(live.log.read_bytes().replace(b'"format_version":1', b'"format_version":7', 1))
    with pytest.raises(InputError, match=r"format version 7 .* upgrade"):
        read_log(path)


def test_replay_says_when_the_policy_is_not_beside_the_log(live, tmp_path):
    with pytest.raises(InputError, match="--policy"):
        replay_log(shutil.copy(live.log, tmp_path / "alone.mcap"))
