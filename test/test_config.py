"""Files as users really save them."""

import pytest

from eigendex_ros.config import ASSETS, MAX_YAML_BYTES
from eigendex_ros.errors import InputError
from eigendex_ros.trials.task import load_task

CLEAN = (ASSETS / "config/tasks/cube-leap.yaml").read_text()
ALIASES = "a0: &a0 [1, 1]\n" + "".join(f"a{i + 1}: &a{i + 1} [*a{i}, *a{i}]\n" for i in range(28))


@pytest.mark.parametrize(
    "content",
    [
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        CLEAN.replace("\n", "\r\n\r\n").encode(),
        CLEAN.replace("0.07", "7e-2").encode(),
        CLEAN.replace("cube:", "Cube:")
        .replace("size_m", "SIZE_M")
        .replace(": leap", ": LEAP")
        .encode(),
    ],
)
def test_ordinary_variants_read_as_the_clean_file(tmp_path, content):
    (path := tmp_path / "tâche 1.yaml").write_bytes(content)
    assert load_task(path) == load_task("cube-leap")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (CLEAN + "name: again", r"line \d+: name is given twice"),
        (CLEAN.replace("0.07", "70"), "cube.size_m: should be less than 0.2, got '70'"),
        (CLEAN.replace("friction", "fricton"), "did you mean friction"),
        (CLEAN + "x: !!python/object/apply:os.getpid []", "could not determine a constructor"),
        ("", "expected keys and values, found nothing"),
        ("[" * 5000, "nested more than"),
        (ALIASES, "more than 200,000 values"),
        ("#" * (MAX_YAML_BYTES + 1), "over the limit"),
    ],
    ids=lambda value: value[-20:],
)
def test_a_bad_file_gets_one_line_with_its_name(tmp_path, text, cause):
    (path := tmp_path / "task.yaml").write_text(text)
    with pytest.raises(InputError, match=cause) as refusal:
        load_task(path)
    assert str(refusal.value).startswith(str(path))
    assert "\n" not in str(refusal.value)
