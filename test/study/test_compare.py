import csv
import io
import json
import shutil

import pytest
from cli_runner import eigendex, eigendex_json
from study_bench import run_all, start, write_trial

from eigendex_ros.errors import InputError
from eigendex_ros.trials.planning.planner import make_plan
from eigendex_ros.trials.study import exports
from eigendex_ros.trials.study.closing import closing_text
from eigendex_ros.trials.study.notes import void_trial
from eigendex_ros.trials.study.sources import load_comparison
from eigendex_ros.trials.study.tables import format_comparison

CLEAN = """policy,task,score,outcome
old,lift,0.25,dropped
old,lift,0.5,operator_stop
old,lift,0.75,stuck
old,turn,0.125,stuck
old,turn,0.375,fault
new,lift,0.5,stuck
new,lift,1,completed
new,turn,0.625,stuck
new,turn,0.875,stuck
"""


def figures(comparison):
    """Rounded, because the last digit of a sum depends on the order of the trials."""
    text = json.dumps([comparison.as_json()[key] for key in ("groups", "comparisons")])
    return json.loads(text, parse_float=lambda number: round(float(number), 9))


@pytest.fixture
def table(tmp_path):
    def load(text, **options):
        (tmp_path / "t.csv").write_bytes(text.encode())
        return load_comparison([tmp_path / "t.csv"], **options)

    return load


def test_the_papers_tool_trials(reference_data):
    result = load_comparison([reference_data / "paper-trials/tool_trials.csv"]).as_json()
    expected = {
        "joint_space": [33.11, 42.16, 20.42, 33.79, 36.05],
        "eigendexplore": [82.16, 70.81, 76.04, 92.07, 89.74],
    }
    for name, group in result["groups"].items():
        means = [group["mean"], *(task["mean"] for task in group["tasks"].values())]
        assert means == pytest.approx(expected[name], abs=0.0051)
    assert result["difference"] == pytest.approx(49.06, abs=0.01)


def test_the_papers_cube_trials(reference_data):
    path = reference_data / "paper-trials/cube_trials.csv"
    result = eigendex_json("compare", path, "--by", "method", "--score", "consecutive_successes")
    keys = ("n", "mean", "median", "best", "goals_per_minute")
    found = [[round(group[key], 2) for key in keys] for group in result["groups"].values()]
    assert found == [[40, 8.45, 6.5, 32, 4.49], [40, 11.9, 10, 41, 4.29]]
    assert (result["test"], round(result["p_value"], 3)) == ("Welch t", 0.059)
    assert result["interval"] == pytest.approx([-0.14, 7.04], abs=0.005)
    assert [trial["policy"] for trial in result["irregular_trials"]] == ["joint_space"] * 8


def test_tasks_weigh_equally_and_stops_are_listed(table):
    comparison = table(CLEAN)
    assert [group.mean for group in comparison.groups.values()] == [0.375, 0.75]
    assert [row.outcome for row in comparison.irregular] == ["operator_stop", "fault"]
    assert table(CLEAN, baseline="NEW").as_json()["difference"] == -0.375


def test_a_policy_that_lacks_a_task_has_no_overall_mean(table):
    comparison = table(CLEAN + "third,lift,1,completed\n")
    assert comparison.groups["third"].mean is None and len(comparison.pairs) == 1
    assert "third has no counted trial of turn" in format_comparison(comparison)


@pytest.mark.parametrize(
    "save",
    [
        lambda text: text.replace(",", ";"),
        lambda text: text.replace(",", ";").replace(".", ","),
        lambda text: text.replace(",", "\t").replace(".", ","),
        lambda text: "\ufeff" + text.replace("\n", "\r\n"),
        lambda text: "Trials of May, by policy,,\n,,,\n" + text,
        lambda text: "sep=;\n" + text.replace(",", ";"),
        lambda text: text.replace("policy,task,score", " Policy , TASK,Score"),
        lambda text: text.replace("new,turn", "New.,\N{FULLWIDTH LATIN CAPITAL LETTER T}URN"),
        lambda text: text.replace("\n", "\n,,,\n\n"),
        lambda text: text.replace("\n", ",,\n"),
    ],
)
def test_a_spreadsheets_file_gives_the_clean_result(table, save):
    assert figures(table(save(CLEAN))) == figures(table(CLEAN))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "expected columns"),
        ("policy,result\na,1\n", "found policy, result"),
        ("policy,score\n", "no trials"),
        ("policy,score\na,1\na,\n", "line 3: score is empty"),
        ("policy,score\na,1\n,2\n", "line 3: policy is empty"),
        ("policy,score\na,NaN\n", "line 2: score is 'NaN'"),
        ("policy,score\na,0,5\n", "decimal comma needs quotes"),
        ('policy,score\na,"1,234"\n', "decimals or thousands"),
        ("policy;score\na;1.234\na;0,5\n", "decimals or thousands"),
        ("policy,score\na,50%\na,0.5\n", "percent sign"),
        ("policy,score,score\na,1,2\n", "two columns"),
        ("policy,score,block\na,1,x\na,2,x\n", "in block x twice"),
    ],
)
def test_an_ambiguous_table_is_refused_with_the_cause(table, text, message):
    with pytest.raises(InputError, match=message):
        table(text)


def test_blocks_make_the_test_paired(table):
    rows = [f"{p},{b},{10 * b + i * (1 + b % 2)}" for b in range(6) for i, p in enumerate("ab")]
    paired = table("\n".join(["policy,block,score", *rows, "a,9,99"]))
    assert paired.test == "paired t" and paired.pairs[0].overall.p_value < 0.01
    assert [row.set_aside for row in paired.irregular] == ["its block is incomplete"]
    assert table("\n".join(["policy,day,score", *rows])).pairs[0].overall.p_value > 0.8


def test_three_policies_are_corrected_for(table):
    rows = [f"{p},{n + 3 * i}" for i, p in enumerate("abc") for n in range(5)]
    two, three = (table("\n".join(["policy,score", *rows[:n]])).pairs for n in (10, 15))
    assert len(three) == 3
    assert three[0].overall.p_value == pytest.approx(2 * two[0].overall.p_value)
    assert three[0].overall.interval[1] > two[0].overall.interval[1]


def test_names_and_notes_stay_text(table):
    name, note = r"=1+1 & \input{x}_50%", "@SUM(A1)|<b>[x](y)"
    text = f"policy,score,notes\n{name},1,{note}\n{name},2,\nb,3,\nb,5,\n"
    comparison = table(text)
    for export in (exports.trials_csv, exports.summary_csv):
        cells = [cell for row in csv.reader(io.StringIO(export(comparison))) for cell in row]
        assert f"'{name}" in cells and not any(cell.startswith(("=", "@")) for cell in cells)
    assert list(table(exports.trials_csv(comparison)).groups) == [name, "b"]
    latex = "\n".join(x for x in exports.latex(comparison).splitlines() if not x.startswith("%"))
    assert r"=1+1 \& \textbackslash{}input\{x\}\_50\%" in latex and r"\input" not in latex
    assert r"@SUM(A1)\|\<b\>\[x\](y)" in exports.markdown(comparison)


def test_exports_never_replace_a_file_unasked(tmp_path):
    (tmp_path / "t.csv").write_text(CLEAN)
    result = eigendex("compare", "t.csv", "-o", "a.tex", "-o", "t.csv", cwd=tmp_path)
    assert result.returncode == 2 and "already exists" in result.stderr
    assert (tmp_path / "t.csv").read_text() == CLEAN and not (tmp_path / "a.tex").exists()


def test_a_studys_csv_gives_the_studys_result(plan_file, tmp_path):
    plan = start(plan_file, tmp_path)
    void_trial(run_all(plan)[0], "bumped")
    run_all(start(plan_file, tmp_path))
    closing_text(plan)
    from_logs = load_comparison([tmp_path / "plan"])
    from_csv = load_comparison([tmp_path / "plan/results/trials.csv"])
    assert figures(from_csv) == figures(from_logs)
    walrus = from_logs.groups["walrus"]
    assert (walrus.mean, walrus.best, walrus.goals_per_minute) == (3, 4, 45)
    assert walrus.roughness_rad_s2 == pytest.approx(2)


@pytest.fixture
def loose(policies, tmp_path):
    def run(name, goals, folder="", **values):
        given = {"hand": "leap", "policy": policies[name], "log_dir": tmp_path / folder}
        given |= {"trials": len(goals), "pose": "truth"} | values
        plan = make_plan("cube_reorientation", {key: str(value) for key, value in given.items()})
        return [write_trial(plan, number, n) for number, n in enumerate(goals, 1)]

    return run


def test_loose_logs_are_paired_by_seed_and_none_counts_twice(loose, tmp_path):
    logs = loose("walrus", [1, 2, 4])
    loose("quokka", [2, 4, 5])
    loose("quokka", [2])
    shutil.copy(logs[0], tmp_path / "copy.mcap")
    comparison = load_comparison([tmp_path])
    assert comparison.test == "paired t"
    assert [group.n for group in comparison.groups.values()] == [3, 3]
    assert "the same simulation as" in comparison.irregular[0].set_aside
    loose("quokka", [7], seed=9)
    assert load_comparison([tmp_path]).test == "Welch t"


def test_unlike_rules_are_not_pooled(loose, tmp_path):
    loose("walrus", [1, 2])
    (odd,) = loose("quokka", [2], tolerance_rad=0.2)
    with pytest.raises(InputError, match=r"differ in rules\.tolerance_rad"):
        load_comparison([tmp_path])
    void_trial(odd, "wrong tolerance")
    assert load_comparison([tmp_path]).groups["quokka-file"].n == 0


def test_unlike_gains_are_not_pooled(policies, tmp_path):
    given = {"hand": "leap", "policy": str(policies["walrus"]), "log_dir": str(tmp_path)}
    for gain in (600, 400):
        plan = make_plan("cube_reorientation", given | {"pose": "truth"})
        write_trial(plan.model_copy(update={"rig": {"devices": {"hand": {"p_gain": gain}}}}), 1, 1)
    with pytest.raises(InputError, match=r"hand\.p_gain"):
        load_comparison([tmp_path])


def test_set_ups_are_compared_by_folder_only(loose, tmp_path):
    loose("walrus", [3, 5], "clean")
    loose("walrus", [1, 2], "noisy", pose_noise_m=0.01)
    with pytest.raises(InputError, match="pose_noise_m"):
        load_comparison([tmp_path])
    assert abs(load_comparison([tmp_path], by="folder").pairs[0].overall.difference) == 2.5
