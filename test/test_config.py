"""Files as users really save them, and files past the limits."""

import io
import json
import os
import shutil
import struct
import zipfile

import numpy as np
import onnx
import pytest
import torch
from cli_runner import eigendex
from hypothesis import given
from hypothesis import strategies as st

from eigendex_ros.config import ASSETS, MAX_YAML_BYTES, validate
from eigendex_ros.documents import parse_yaml
from eigendex_ros.errors import InputError
from eigendex_ros.learning.prior.postures import load_postures
from eigendex_ros.policy.contract import load_contract
from eigendex_ros.policy.export import export_policy
from eigendex_ros.policy.policy_file import load_policy
from eigendex_ros.trials.planning.arguments import parse_arguments
from eigendex_ros.trials.task import ToolTask, load_task
from eigendex_ros.trials.trajectory import load_trajectory

TASKS = ASSETS / "config/tasks"
CLEAN = (TASKS / "cube-leap.yaml").read_text()
ALIASES = "[&a0 [1, 1]" + "".join(f", &a{i + 1} [*a{i}, *a{i}]" for i in range(28)) + "]"


def assert_refused(load, path, cause):
    with pytest.raises(InputError, match=cause) as refusal:
        load(path)
    message = str(refusal.value)
    assert message.startswith(str(path)) and message.isprintable() and len(message) < 500


@pytest.mark.parametrize(
    "content",
    [
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        CLEAN.replace("\n", "\r\n\r\n").encode(),
        CLEAN.replace("\n", "\r").encode(),
        CLEAN.replace("0.07", "7e-2").encode(),
        CLEAN.replace("cube:", "Cube:")
        .replace("size_m", "SIZE_M")
        .replace(": leap", ": LEAP")
        .encode(),
    ],
    ids=["bom", "utf-16", "crlf", "cr", "exponent", "case"],
)
def test_ordinary_variants_read_as_the_clean_file(tmp_path, content):
    (path := tmp_path / "tâche 1.yaml").write_bytes(content)
    assert load_task(path) == load_task("cube-leap")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_json_reads_as_windows_saves_it(tmp_path, encoding):
    (path := tmp_path / "swing.JSON").write_text((TASKS / "wiping.json").read_text(), encoding)
    assert load_trajectory(path) == load_trajectory(TASKS / "wiping.json")


def test_a_date_is_a_name(tmp_path):
    (path := tmp_path / "task.yaml").write_text(CLEAN.replace("cube-leap", "2027-01-02"))
    assert load_task(path).name == "2027-01-02"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (CLEAN + "name: again", r"line \d+: name is given twice"),
        (CLEAN.replace("0.07", "70"), "cube.size_m: should be less than 0.2, got '70'"),
        (CLEAN.replace("friction", "fricton"), "did you mean friction"),
        (CLEAN.replace("cube-leap", "no"), "name: expected text, .* put it in quotes"),
        (CLEAN.replace("cube-leap", ""), "name: should be a valid string, got nothing"),
        (CLEAN.replace("name: ", "name:\xa0"), "line 2: a no-break space"),
        (CLEAN.replace("\nrules", "\n\xa0\xa0rules"), "line 7: a no-break space"),
        (CLEAN.replace("\nrules", "\n\trules"), "line 7: a tab"),
        (f"```yaml\n{CLEAN}```", "line 1: a code fence"),
        (CLEAN + "# 20 \udcb0", "not UTF-8 text"),  # A degree sign in Windows' code page.
        (CLEAN.replace("robot: leap", "robot: ~nobody-at-all/h.yaml"), "No such file"),
        (CLEAN.replace("robot: leap", "robot: my.urdf"), "make one with `eigendex hand"),
        (CLEAN + "Format_Version: 2\nnovel: 1", "format version 2"),
        (CLEAN + "x: !!python/object/apply:os.getpid []", "could not determine a constructor"),
        ("", "expected keys and values, found nothing"),
        ("[" * 5000, "nested more than"),
        ("- " * 5000, "nested more than"),
        (ALIASES, "more than 200,000 values"),
        (f"? {ALIASES}\n: 1", "expected a name as the key"),
        (f"name: [&s {'x' * 30_000}{', *s' * 1000}]", "more than 200,000 values"),
        ("[" + "1," * 300_000 + "]", "more than 200,000 values"),
        ("#" * (MAX_YAML_BYTES + 1), "over the limit"),
    ],
    ids=lambda value: ascii(value[-20:]),
)
def test_a_bad_file_gets_one_line_with_its_name(tmp_path, text, cause):
    (path := tmp_path / "task.yaml").write_bytes(text.encode(errors="surrogateescape"))
    assert_refused(load_task, path, cause)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('{"goals": [],\n"goals": []}', "'goals' is given twice"),
        ('{"goals": [\n1,\n]}', "line .: not JSON"),
        ("[" * 100_000, "nested more than 32"),
        ('{"goals": ' + "[" * 40 + "]" * 40 + "}", "nested more than 32"),
        (json.dumps({"start_pose": ["x"] * 60_000}), "60,001 values are wrong"),
    ],
    ids=lambda value: value[:20],
)
def test_bad_json_gets_one_line_with_its_name(tmp_path, text, cause):
    (path := tmp_path / "swing.json").write_text(text)
    assert_refused(load_trajectory, path, cause)


TAGS = [f"!!{tag} " for tag in ("bool", "int", "float", "map", "set", "binary", "timestamp")]
PIECES = [*"[]{},:?-#'\"\n\t a1\0", ": ", "- ", "&a ", "*a", "<<: ", "1e3", "0x", *TAGS]


@given(st.lists(st.sampled_from(PIECES), max_size=8))
def test_any_yaml_gives_plain_data_or_one_line(pieces):
    try:
        parse_yaml("".join(pieces).encode())
    except ValueError as error:
        assert str(error) and "\n" not in str(error)


def test_paths_with_accents_work_in_an_ascii_locale(tmp_path):
    (folder := tmp_path / "été 1" / "mes tâches").mkdir(parents=True)
    shutil.copy(TASKS / "hammering.json", folder / "geste é.json")
    text = (TASKS / "hammering.yaml").read_text().replace("hammering.json", "geste é.json")
    (folder / "tâche.yaml").write_text(text, "utf-8")
    words = ("evaluate", "tool_task", "task:=mes tâches/tâche.yaml", "time_limit_s:=0.1")
    locale = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    result = eigendex(*words, cwd=folder.parent, env=os.environ | locale)
    assert result.returncode == 0, result.stderr
    assert len(list(folder.parent.glob("trials/*.mcap"))) == 1


def test_a_folder_whose_name_no_log_can_hold_is_refused():
    with pytest.raises(InputError, match="is not UTF-8"):
        parse_arguments("tool_task", {"log_dir": os.fsdecode(b"\xe9t\xe9")})


def test_an_archive_that_unpacks_past_its_limit_is_not_opened(tmp_path):
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        archive.writestr("keypoints.npy", b"")
    content = bytearray(packed.getvalue())
    struct.pack_into("<I", content, content.index(b"PK\1\2") + 24, 4 * 10**9)  # Its stated size.
    (path := tmp_path / "bomb").write_bytes(content)
    assert_refused(load_postures, path, "unpacks to 4,000,000,000 bytes")
    leap = load_contract("playground-leap")
    assert_refused(lambda _: export_policy(path, leap, tmp_path / "o"), path, "unpacks to")
    torch.save({"model": {"a": torch.zeros(1).expand(10**5, 10**5)}}, path)
    assert_refused(lambda _: export_policy(path, leap, tmp_path / "o"), path, "tensor is over")


def test_a_policy_takes_no_weights_from_another_file(leap_policy, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    apart = {"save_as_external_data": True, "location": "weights", "size_threshold": 0}
    onnx.save(onnx.load(leap_policy), path := tmp_path / "apart.onnx", **apart)
    assert_refused(load_policy, path, "not a valid ONNX file")
    whole = export_policy(path, load_contract("playground-leap"), tmp_path / "whole.onnx").path
    (tmp_path / "weights").unlink()
    observation = np.ones((1, len(load_policy(whole).metadata.probes[0].observation)), np.float32)
    np.testing.assert_array_equal(
        *(load_policy(p).network.step(observation) for p in (whole, leap_policy))
    )


def test_a_logs_task_opens_no_file_that_it_names(tmp_path):
    (tmp_path / "broken.obj").write_text("not a mesh")
    stored = load_task("hammering").model_dump(mode="json")
    stored["tool"]["mesh"] = str(tmp_path / "broken.obj")
    assert validate(ToolTask, stored, "a log").tool.boxes == load_task("hammering").tool.boxes
    with pytest.raises(InputError, match="trajectory: expected keys and values"):
        validate(ToolTask, stored | {"trajectory": str(TASKS / "hammering.json")}, "a log")
