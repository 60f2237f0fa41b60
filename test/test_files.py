import os

import pytest

from eigendex_ros.errors import InputError
from eigendex_ros.files import write_whole


def test_a_file_that_appears_while_ours_is_written_is_kept(tmp_path, monkeypatch):
    path = tmp_path / "policy.onnx"
    monkeypatch.setattr(os, "fsync", lambda _: path.write_bytes(b"theirs"))
    with pytest.raises(InputError, match="already exists"):
        write_whole(path, b"ours")
    assert [each.read_bytes() for each in tmp_path.iterdir()] == [b"theirs"]
