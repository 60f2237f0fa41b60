"""Contracts that users write, and the terms and action rules that they combine."""

import contextlib

import numpy as np
import pytest
import safetensors.numpy
import yaml
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from policies import random_policy

from eigendex_ros import Controller
from eigendex_ros.errors import InputError
from eigendex_ros.policy.contract import ActionSpec, Contract, TermSpec, load_contract
from eigendex_ros.policy.pipeline import Pipeline

ALLEGRO = load_contract("eigendexplore-allegro")
POSE = np.array([[0.0, 0, 0, 0, 0, 0, 1]])
Q_RAD = ALLEGRO.default_rad[None] + 0.05
RNG = np.random.default_rng(0)
PRIOR = {
    "mean": ALLEGRO.default_rad + 0.1,
    "components": np.ascontiguousarray(np.linalg.qr(RNG.normal(size=(16, 16)))[0]),
    "coefficient_low": -RNG.uniform(0.05, 0.1, 16),
    "coefficient_high": RNG.uniform(0.15, 0.2, 16),
    "component_std": np.ones(16),
    "explained_variance": np.linspace(2, 1, 16),
}


def write(folder, /, **document):
    path = folder / "contract.yaml"
    path.write_text(
        yaml.safe_dump({"extends": "eigendexplore-allegro"} | document, sort_keys=False)
    )
    return path


def pipeline_for(folder, /, **document):
    pipeline = Pipeline(load_contract(write(folder, **document)))
    pipeline.reset(Q_RAD)
    return pipeline


@pytest.mark.parametrize(
    ("formulation", "actions", "observations"),
    [
        ("joint_space", 16, 50),
        ("eigendexplore", 16, 50),
        ("eigen_space", 10, 54),
        ("eigen_residual", 26, 70),
    ],
)
def test_the_four_formulations(tmp_path, formulation, actions, observations):
    (tmp_path / "prior").mkdir()
    safetensors.numpy.save_file(PRIOR, tmp_path / "prior/pca.safetensors")
    manifest = {"schema_version": 4, "kind": "pca", "joint_names": list(ALLEGRO.joint_names)}
    (tmp_path / "prior/manifest.yaml").write_text(yaml.safe_dump(manifest))
    terms = ALLEGRO.model_dump(mode="json")["observation"]["terms"]
    pipeline = pipeline_for(
        tmp_path,
        action={"formulation": formulation, "prior": {"folder": "prior", "k": 10}},
        observation={"terms": terms + [{"term": "prior_coefficients"}] * (observations > 50)},
    )
    observation = pipeline.observe(Q_RAD, 0 * Q_RAD, POSE, POSE)[0]
    a = np.random.default_rng(1).uniform(-0.7, 0.7, actions)
    _, target_rad = pipeline.act(a[None], Q_RAD)

    rows, z = PRIOR["components"][:10], a[-10:]
    eigen_rad = (
        np.where(z >= 0, z * PRIOR["coefficient_high"][:10], -z * PRIOR["coefficient_low"][:10])
        @ rows
    )
    if formulation == "eigen_space":
        raw_rad = PRIOR["mean"] + eigen_rad
    else:
        raw_rad = ALLEGRO.lower_rad + (a[:16] + 1) / 2 * (ALLEGRO.upper_rad - ALLEGRO.lower_rad)
        raw_rad += 0.3 * eigen_rad * (formulation == "eigen_residual")
    raw_rad = np.clip(raw_rad, ALLEGRO.lower_rad, ALLEGRO.upper_rad)
    assert_allclose(target_rad, 0.2 * raw_rad + 0.8 * Q_RAD)
    assert len(observation) == observations
    if observations > 50:
        assert_allclose(observation[-10:], (Q_RAD[0] - PRIOR["mean"]) @ rows.T, atol=1e-6)


@pytest.mark.parametrize(
    ("mode", "base_rad"), [("offset", ALLEGRO.default_rad), ("relative", Q_RAD[0] + 0.1)]
)
def test_isaac_lab_actions(tmp_path, mode, base_rad):
    group = {"mode": mode, "scale_rad": 0.1, "smoothing": 1}
    pipeline = pipeline_for(tmp_path, action={"clip": None, "groups": {"hand": group}})
    _, target_rad = pipeline.act(np.full((1, 16), 2.0), Q_RAD + 0.1)
    assert_allclose(target_rad[0], base_rad + 0.2)


def test_a_history_starts_full_and_keeps_the_oldest_first(tmp_path):
    term = {"term": "joint_position_relative", "history": 3, "scale": 2, "clip": 0.25}
    pipeline = pipeline_for(tmp_path, observation={"terms": [term]})

    def observe(offset_rad):
        return pipeline.observe(ALLEGRO.default_rad[None] + offset_rad, Q_RAD, POSE, POSE)[0, ::16]

    assert_allclose(observe(0.1), [0.2, 0.2, 0.2], atol=1e-6)
    assert_allclose(observe(0.2), [0.2, 0.2, 0.4], atol=1e-6)
    assert_allclose(observe(0.3), [0.2, 0.4, 0.5], atol=1e-6)
    pipeline.reset(Q_RAD)
    assert_allclose(observe(0), [0, 0, 0], atol=1e-6)


def test_isaac_lab_quaternions(tmp_path):
    observation = {"terms": [{"term": "object_orientation"}], "quaternion_order": "WXYZ"}
    pipeline = pipeline_for(tmp_path, observation=observation | {"quaternion_sign": "w_positive"})
    pose = np.array([[0, 0, 0, 0.8, 0, 0, -0.6]])
    assert_allclose(pipeline.observe(Q_RAD, Q_RAD, pose, POSE), [[0.6, -0.8, 0, 0]])


def test_naming_every_joint_sets_their_order(tmp_path):
    names = sorted(ALLEGRO.joint_names, key=lambda name: name[-1])
    contract = load_contract(write(tmp_path, joints={name: {} for name in names}))
    assert list(contract.joint_names) == names
    assert contract.joints == ALLEGRO.joints


def test_an_installed_package_can_add_a_term(tmp_path, monkeypatch):
    (tmp_path / "lab_terms.py").write_text(
        "def height(contract, gain: float):\n"
        "    return lambda s: gain * s.object_pose[:, 6:].round()"  # No tape can round.
    )
    (info := tmp_path / "lab_terms-1.dist-info").mkdir()
    (info / "METADATA").write_text("Name: lab_terms\nVersion: 1")
    (info / "entry_points.txt").write_text("[eigendex_ros.terms]\nheight = lab_terms:height")
    monkeypatch.syspath_prepend(tmp_path)
    pipeline = pipeline_for(tmp_path, observation={"terms": [{"term": "height", "gain": 3}]})
    assert pipeline.observe(Q_RAD, Q_RAD, POSE, POSE).tolist() == [[3]]
    controller = Controller.load(random_policy(tmp_path / "p.onnx", pipeline.contract))
    controller.reset(Q_RAD[0])
    assert controller.step(Q_RAD[0], Q_RAD[0], POSE[0], POSE[0]).observation.tolist() == [3]


@pytest.mark.parametrize(
    ("document", "cause"),
    [
        ({"rate": 30}, "unknown key 'rate' .*rate_hz"),
        ({"robot": "leap"}, "leap has no joint index_joint_0"),
        ({"joints": {"index_joint_0": {"upper_rad": 27}}}, "index_joint_0: .* in radians"),
        ({"observation": {"terms": [{"term": "os:system"}]}}, "unknown observation term"),
        ({"observation": {"terms": [{"term": "object_position", "orgin_m": 1}]}}, "orgin_m"),
        ({"observation": {"terms": [{"term": "palm_position"}]}}, "needs the contract's `palm`"),
        ({"action": {"groups": {"hand": {"joints": ["index*"]}}}}, "middle_joint_0 is in 0"),
        ({"action": {"formulation": "eigen_space"}}, "needs a prior"),
        ({"extends": "contract.yaml"}, "files deep"),
        ({"format_version": 2, "novel": 1}, "upgrade eigendex_ros"),
    ],
)
def test_mistakes_are_named(tmp_path, document, cause):
    with pytest.raises(InputError, match=cause):
        pipeline_for(tmp_path, **document)


KEYS = st.sampled_from(
    [*Contract.model_fields, *ActionSpec.model_fields, *TermSpec.model_fields, "terms", "extends"]
)
JUNK = st.recursive(
    st.none() | st.integers(-2, 3) | st.floats() | KEYS,
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(KEYS, inner, max_size=2),
    max_leaves=6,
)


@given(document=st.dictionaries(KEYS, JUNK, max_size=2))
def test_any_document_gives_a_working_contract_or_a_refusal(tmp_path_factory, document):
    with contextlib.suppress(InputError):
        pipeline = pipeline_for(tmp_path_factory.getbasetemp(), **document)
        assert np.isfinite(pipeline.observe(Q_RAD, Q_RAD, POSE, POSE)).all()
