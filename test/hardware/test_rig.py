import pytest
import yaml
from emulated_bench import SETUPS

from eigendex_ros.config import find, read_document, shipped_names, validate
from eigendex_ros.errors import InputError
from eigendex_ros.hardware.checks import check_rig
from eigendex_ros.hardware.factory import make_driver
from eigendex_ros.hardware.rig import Rig, load_rig
from eigendex_ros.policy.contract import load_contract

TOOL = load_contract("eigendexplore-sharpa")


def changed(name: str, **changes) -> Rig:
    return validate(Rig, read_document(find("rigs", name)) | changes, "lab.yaml")


def failures(rig: Rig) -> list[str]:
    return [check.name for check in check_rig(rig, TOOL) if not check.ok]


@pytest.mark.parametrize("name", shipped_names("rigs"))
def test_shipped_rigs_match_their_policies(name):
    rig = load_rig(name)
    assert all(check.ok for check in check_rig(rig, load_contract(SETUPS[rig.robot][0])))
    assert rig.emulated == name.startswith("emulated")


@pytest.mark.parametrize(
    ("changes", "failed"),
    [
        ({"table": {"center_m": [0, -0.8, 0.41], "size_m": [0.475, 0.4, 0.3]}}, "table height"),
        ({"table": {"center_m": [0, 0.8, 0.38], "size_m": [0.475, 0.4, 0.3]}}, "table position"),
        ({"mount": {"position_m": [0, 0, 0.095], "rpy_deg": [0, 0, 15]}}, "hand mount"),
        ({"mount": {"position_m": [0, 0, 0.11], "rpy_deg": [0, 0, -75]}}, "hand mount"),
        ({"base": {"rpy_deg": [0, 10, 0]}}, "base"),
    ],
)
def test_geometry_unlike_training_is_named(changes, failed):
    assert failures(changed("example-sharpa-iiwa", **changes))[0] == failed


def test_the_lab_may_measure_in_its_own_frame_and_have_a_larger_table():
    base = {"position_m": [1, 2, 0.25], "rpy_deg": [0, 0, 90]}
    table = {"center_m": [1.9, 2, 0.76], "size_m": [0.8, 1.2, 0.04]}
    assert failures(changed("example-sharpa-iiwa", base=base, table=table)) == []


def test_another_robots_policy_fails():
    assert failures(load_rig("example-leap")) == ["robot"]


@pytest.mark.parametrize(
    ("rig", "changes", "message"),
    [
        ("leap", {"devices": {"hand": {"driver": "laep"}}}, "did you mean leap"),
        ("leap", {"devices": {"hand": {"driver": "leap", "prot": "x"}}}, "did you mean port"),
        ("leap", {"devices": {"hand": {"driver": "allegro", "version": 4}}}, "for robot allegro"),
        ("leap", {"devices": {"../x": {"driver": "leap"}}}, "should match pattern"),
        ("leap", {"devices": {"h": {"driver": "leap", "offsets_rad": {"x": 1}}}}, "joint in h"),
        ("leap", {"limits": {"ranges_rad": {"if_mcp": [30, 90]}}}, "if_mcp no room"),
        ("leap", {"format_version": 2}, "upgrade"),
        ("allegro", {"devices": {"hand": {"driver": "allegro"}}}, "version is missing"),
        ("allegro", {"devices": {"h": {"driver": "allegro", "version": 4, "kp": 4000}}}, "20"),
        ("sharpa-iiwa", {"devices": {"hand": {"driver": "sharpa"}}}, "0 devices drive iiwa14"),
        ("sharpa-iiwa", {"table": None}, "table is missing"),
        ("sharpa-iiwa", {"limits": {"arm_torque_nm": [10]}}, "expected 7"),
    ],
)
def test_mistakes_get_one_line(rig, changes, message):
    with pytest.raises(InputError, match=message) as error:
        changed(f"example-{rig}", **changes)
    assert "\n" not in str(error.value)


def test_a_rig_as_a_user_types_it(tmp_path):
    document = {
        "Robot": "LEAP",
        "Devices": {"hand": {"Driver": " Leap", "Port": "tty"}},
        "Base": {},
    }
    path = tmp_path / "lab.yaml"
    path.write_text(yaml.safe_dump(document), encoding="utf-8-sig")
    rig = load_rig(path)
    assert (rig.path, rig.devices["hand"].port) == (path, tmp_path / "tty")


def test_an_emulated_rig_never_falls_back_to_a_real_port():
    with pytest.raises(InputError, match="no emulator"):
        make_driver(load_rig("emulated-leap"), "hand")
