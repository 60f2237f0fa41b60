import numpy as np
import onnx
import pytest
import torch
from cli_runner import eigendex, eigendex_json
from numpy.testing import assert_allclose
from rsl_rl.models import MLPModel, RNNModel
from tensordict import TensorDict

from eigendex_ros import Controller
from eigendex_ros.errors import Fault, InputError
from eigendex_ros.policy.contract import load_contract
from eigendex_ros.policy.export import export_policy
from eigendex_ros.policy.policy_file import load_policy


def rl_games_model(inputs=140, actions=29, width=16):
    """The released checkpoints' keys, with statistics that fit Sharpa's wide limits."""
    torch.manual_seed(0)
    lstm = torch.nn.LSTM(inputs + 32, width).state_dict()
    mlp = torch.nn.Sequential(torch.nn.Linear(width, 8), torch.nn.ELU()).state_dict()
    mean, std = torch.zeros(inputs).double(), torch.full((inputs,), 0.1).double()
    if inputs == 140:
        contract = load_contract("eigendexplore-sharpa")
        mean[58:87] = torch.tensor(contract.lower_rad + contract.upper_rad) / 2
    return {
        "running_mean_std.running_mean": mean,
        "running_mean_std.running_var": std**2,
        "a2c_network.extra_params": torch.randn(6, 32),
        **{f"a2c_network.rnn.rnn.{key}": value for key, value in lstm.items()},
        "a2c_network.layer_norm.weight": torch.rand(width),
        "a2c_network.layer_norm.bias": torch.rand(width),
        **{f"a2c_network.actor_mlp.{key}": value for key, value in mlp.items()},
        "a2c_network.mu.weight": torch.randn(actions, 8),
        "a2c_network.mu.bias": torch.zeros(actions),
        "a2c_network.sigma": torch.zeros(6, actions),
        "a2c_network.eigendexplore.basis": torch.zeros(9, actions),
    }


@pytest.fixture
def export(tmp_path):
    def run(checkpoint, contract="eigendexplore-sharpa", **options):
        torch.save(checkpoint, tmp_path / "model.pth")
        out = tmp_path / "policy.onnx"
        export_policy(
            tmp_path / "model.pth", load_contract(contract), out, overwrite=True, **options
        )
        return load_policy(out)

    return run


def test_the_tool_checkpoint_gives_upstreams_outputs(reference_data, tmp_path):
    source, out = reference_data / "simtoolreal/policy/untrained_small.pth", tmp_path / "p.onnx"
    result = eigendex_json("export", source, "--contract", "eigendexplore-sharpa", "-o", out)
    assert result["max_error"] <= 1e-5
    golden, network = np.load(reference_data / "simtoolreal/golden.npz"), load_policy(out).network
    for index, observation in enumerate(golden["policy_obs"].astype(np.float32)):
        mean = network.step(np.clip(observation, -10, 10)[None])
        assert_allclose(mean[0], golden["policy_mu"][index], atol=1e-5, rtol=0)
        assert_allclose(network.state["c0"][0], golden["policy_c"][index], atol=1e-5, rtol=0)
    with pytest.raises(InputError, match=r"left_index_MCP_AA.* eigendexplore-sharpa fits"):
        export_policy(source, load_contract("simtoolreal"), tmp_path / "narrow.onnx")


@pytest.mark.parametrize(
    ("folder", "source", "contract", "expected"),
    [
        ("dextreme", "untrained_joint_small.pth", "eigendexplore-allegro", "mu"),
        ("leap-cube", "leap_reorient_policy.onnx", "playground-leap", "action"),
    ],
)
def test_cube_networks_give_the_reference_outputs(
    reference_data, tmp_path, folder, source, contract, expected
):
    export_policy(reference_data / folder / source, load_contract(contract), tmp_path / "p.onnx")
    steps = np.load(reference_data / folder / "reference_steps.npz")
    network = load_policy(tmp_path / "p.onnx").network
    means = [network.step(row[None])[0] for row in steps["obs"].astype(np.float32)]
    assert_allclose(means, steps[expected], atol=1e-5, rtol=0)


def test_wrapped_and_compiled_checkpoints_export_alike(export):
    model = rl_games_model()
    plain = export({"model": model}).metadata.probes
    compiled = {f"_orig_mod.{key}": value for key, value in model.items()}
    whole = {"model": compiled, "last_mean_rewards": np.float32(1), "env_state": {"a": np.ones(2)}}
    assert export({0: whole}).metadata.probes == plain


def test_limit_sets_are_told_apart_in_both_directions(export):
    wide, narrow = rl_games_model(), rl_games_model()
    narrow["running_mean_std.running_var"][58 + np.array([13, 17, 21, 26])] = 0.02**2
    with pytest.raises(InputError, match=r"left_pinky_MCP_AA .* eigendexplore-sharpa fits"):
        export({"model": wide}, "simtoolreal")
    with pytest.raises(InputError, match=r"left_pinky_MCP_AA .* simtoolreal fits"):
        export({"model": narrow})
    assert export({"model": narrow}, "simtoolreal").metadata.provenance["statistics_checked"]
    overridden = export({"model": narrow}, ignore_statistics=True)
    assert not overridden.metadata.provenance["statistics_checked"]


def test_another_goal_position_is_refused(export):
    model = rl_games_model(50, 16)
    model["running_mean_std.running_mean"][23:26] = torch.tensor([0.0252, 0.0004, 0.0304])
    with pytest.raises(InputError, match=r"goal position \[0.0252, 0.0004, 0.0304\]"):
        export({"model": model}, "eigendexplore-allegro")


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"a2c_network.actor_cnn.0.weight": torch.ones(2)}, "unsupported layers: .*actor_cnn"),
        ({"a2c_network.mu.weight": torch.ones(29, 5)}, "layers that fit"),
        ({"a2c_network.mu.bias": torch.full((29,), torch.nan)}, "mu.bias holds NaN"),
        (rl_games_model(50, 16), "maps 50 observations to 16 actions, but .* 140 to 29"),
    ],
)
def test_a_network_that_does_not_fit_is_refused(export, tmp_path, change, cause):
    with pytest.raises(InputError, match=cause):
        export({"model": rl_games_model() | change})
    assert not (tmp_path / "policy.onnx").exists()


def test_no_pickle_code_runs(export, tmp_path):
    class Trap:
        def __reduce__(self):
            return open, (str(tmp_path / "ran"), "w")

    with pytest.raises(InputError, match="could run code"):
        export({"model": rl_games_model(), "env_state": Trap()})
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize("rnn_type", [None, "lstm", "gru"])
def test_rsl_rl_actors_match_the_library(export, rnn_type):
    torch.manual_seed(0)
    batch = TensorDict({"policy": 2 * torch.randn(30, 57) + 1}, [30])
    options = {"rnn_type": rnn_type, "rnn_hidden_dim": 12, "rnn_num_layers": 2} if rnn_type else {}
    actor = (RNNModel if rnn_type else MLPModel)(
        *(batch, {"actor": ["policy"]}, "actor", 16),
        hidden_dims=(20, 10),
        obs_normalization=True,
        distribution_cfg={"class_name": "GaussianDistribution"},
        **options,
    )
    actor.update_normalization(batch)
    network = export({"actor_state_dict": actor.state_dict()}, "playground-leap").network
    for index in range(30):
        row = batch[index : index + 1]
        assert_allclose(network.step(row["policy"].numpy()), actor(row).detach(), atol=1e-5)


def test_an_older_rsl_rl_checkpoint_keeps_its_normaliser(export):
    layers = torch.nn.Sequential(torch.nn.Linear(57, 9), torch.nn.ELU(), torch.nn.Linear(9, 16))
    state = {f"actor.{key}": value for key, value in layers.state_dict().items()}
    state |= {"std": torch.ones(16), "critic.0.weight": torch.ones(1, 57)}
    normaliser = {"_mean": torch.ones(1, 57), "_var": torch.ones(1, 57), "_std": torch.ones(1, 57)}
    policy = export(
        {"model_state_dict": state, "obs_norm_state_dict": normaliser}, "playground-leap"
    )
    expected = layers(torch.full((1, 57), 2 / 1.01)).detach()
    assert_allclose(policy.network.step(np.full((1, 57), 3, np.float32)), expected, atol=1e-5)


def test_a_large_network_runs_its_recurrent_product_ahead_with_the_same_result(export):
    policy = export({"model": rl_games_model(width=512)})  # Export compares it with torch.
    assert policy.network.ahead
    assert policy.metadata.provenance["max_error"] <= 1e-5


def test_changed_weights_are_caught_on_load(leap_policy, tmp_path):
    model = onnx.load(leap_policy)
    weight = model.graph.initializer[0]
    weight.CopyFrom(onnx.numpy_helper.from_array(-onnx.numpy_helper.to_array(weight), weight.name))
    onnx.save(model, tmp_path / "changed.onnx")
    with pytest.raises(InputError, match="off its own test vectors"):
        load_policy(tmp_path / "changed.onnx")


def test_an_existing_file_is_kept(leap_policy, tmp_path):
    (out := tmp_path / "mine.onnx").write_text("mine")
    result = eigendex("export", leap_policy, "--contract", "playground-leap", "-o", out)
    assert (result.returncode, out.read_text()) == (2, "mine")


def test_inspect_shows_the_contract_and_the_provenance(leap_policy):
    shown = eigendex("inspect", leap_policy).stdout
    assert all(word in shown for word in ("playground-leap", "32:35", "th_ipl", "source_sha256"))


def test_verify_names_the_first_term_that_differs(leap_policy, tmp_path):
    rng, controller = np.random.default_rng(0), Controller.load(leap_policy)
    poses = rng.normal(size=(2, 20, 7))
    poses[..., 3:] /= np.linalg.norm(poses[..., 3:], axis=-1, keepdims=True)
    state = {"q_rad": rng.uniform(0, 1, (20, 16)), "qd_rad_s": np.zeros((20, 16))}
    state |= {"object_pose": poses[0], "goal_pose": poses[1]}
    controller.reset(state["q_rad"][0])
    steps = [controller.step(*row) for row in zip(*state.values(), strict=True)]
    for key in ("observation", "action", "q_target_rad"):
        state[key] = np.array([getattr(step, key) for step in steps])

    def verify(**change):
        np.savez(rollout := tmp_path / "rollout.npz", **state | change)
        out, contract = tmp_path / "out.onnx", controller.contract
        return export_policy(leap_policy, contract, out, overwrite=True, rollout=rollout)

    assert verify().verified_steps == 20
    with pytest.raises(Fault, match="step 0: term rotation_error_rows differs"):
        verify(object_pose=poses[0][:, [0, 1, 2, 6, 3, 4, 5]])
    with pytest.raises(Fault, match="step 0: the target differs at"):
        verify(action=state["action"] / 2)
    with pytest.raises(InputError, match=r"action has shape \(20, 15\)"):
        verify(action=state["action"][:, 1:])


def test_a_network_that_never_ends_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr("eigendex_ros.policy.network.FIRST_STEP_S", 0.2)
    endless = """
        <ir_version: 8, opset_import: ["" : 17]>
        policy (float[1, 57] observation) => (float[1, 57] action) <bool always = {1}> {
            action = Loop("", always, observation) <body = again (
                int64 turn, bool more, float[1, 57] x
            ) => (bool next, float[1, 57] y) {
                next = Identity(more)
                y = Neg(x)
            }>
        }"""
    onnx.save(onnx.parser.parse_model(endless), source := tmp_path / "endless.onnx")
    with pytest.raises(InputError, match=r"takes more than 0\.2 s"):
        export_policy(source, load_contract("playground-leap"), tmp_path / "p.onnx")
