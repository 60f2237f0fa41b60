import numpy as np
import pytest
import trimesh

from eigendex_ros.config import load, validate
from eigendex_ros.errors import InputError
from eigendex_ros.shapes import Body, load_mesh
from eigendex_ros.trials.task import load_task

HAMMER = load_task("hammering").tool


def save(path, scale=1.0):
    surface = HAMMER.surface()
    trimesh.Trimesh(surface.vertices_m * scale, surface.faces).export(path)
    return path


@pytest.mark.parametrize("name", ["hammer.obj", "hammer.STL", "hammer.ply"])
def test_boxes_are_fitted_to_a_mesh_beside_the_file(tmp_path, name):
    save(tmp_path / name)
    (tmp_path / "tool.yaml").write_text(f"name: mine\nmesh: {name}")
    body = load(Body, tmp_path / "tool.yaml")
    volumes = [sum(np.prod(box.size_m) for box in each.boxes) for each in (body, HAMMER)]
    assert 0.95 < volumes[0] / volumes[1] < 1.3
    spans_m = [np.ptp(each.corners_m(), axis=0) for each in (body, HAMMER)]
    np.testing.assert_allclose(*spans_m, atol=0.002)


def test_a_stored_body_loads_without_its_mesh(tmp_path):
    body = Body(name="mine", mesh=save(tmp_path / "hammer.obj"))
    body.mesh.unlink()
    assert validate(Body, body.model_dump(mode="json"), "log") == body


def test_an_obj_from_another_system_gives_the_same_mesh(tmp_path):
    text = (plain := save(tmp_path / "plain.obj")).read_text()
    lines = [line for line in text.splitlines() if line[:1] in "vf" and line]
    (other := tmp_path / "other.obj").write_bytes(
        b"\xef\xbb\xbf" + "\r\n".join(lines).encode() + b"\r\n# \xe9"
    )
    np.testing.assert_array_equal(load_mesh(other).vertices_m, load_mesh(plain).vertices_m)


def test_a_mesh_in_millimetres_is_refused_even_with_boxes(tmp_path):
    fields = HAMMER.model_dump(include={"name", "boxes"}) | {"mesh": save(tmp_path / "a.stl", 1000)}
    with pytest.raises(InputError, match=r"195 units long.*millimetres"):
        validate(Body, fields, tmp_path / "task.yaml")


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.obj", b"v 0 0 0\n", "not a readable mesh"),
        ("a.ply", b"\x00\x01", "not a readable mesh"),
        ("a.stl", b"", "not a readable mesh"),
        ("a.step", b"", "unknown mesh format '.step'"),
    ],
)
def test_other_files_are_refused(tmp_path, name, content, cause):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=cause):
        load_mesh(tmp_path / name)


def test_a_body_needs_a_shape():
    with pytest.raises(InputError, match="at least one box, or a mesh"):
        validate(Body, {"name": "nothing"}, "task")
