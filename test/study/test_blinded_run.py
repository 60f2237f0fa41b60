"""A blinded study through the real commands: killed half way, resumed, and searched for leaks."""

import hashlib
import signal
from concurrent.futures import ThreadPoolExecutor
from urllib.request import ProxyHandler, build_opener

from cli_runner import eigendex
from graph_runner import Run, ros_script
from study_bench import write_plan
from typer.testing import CliRunner

from eigendex_ros.cli.main import build_app
from eigendex_ros.trials.log.scan import scan
from eigendex_ros.trials.study.sources import load_comparison

# Starts three trials, as an operator would, and prints what it hears on every topic meanwhile.
_OPERATOR = """
import sys, time, rclpy
from rclpy.qos import qos_profile_sensor_data
from std_srvs.srv import Trigger
from eigendex_ros.nodes.core.base import message_class
keeper = lambda found: lambda data: found.add(data)
rclpy.init()
node, namespace, heard, started = rclpy.create_node("spy"), sys.argv[1], {}, 0
client = node.create_client(Trigger, namespace + "/trial/start")
assert client.wait_for_service(30)
while started < 3:
    for topic, types in node.get_topic_names_and_types():
        if topic.startswith(namespace) and topic not in heard:
            heard[topic] = set()
            kind, keep = message_class(types[0]), keeper(heard[topic])
            node.create_subscription(kind, topic, keep, qos_profile_sensor_data, raw=True)
    reply, until_s = client.call_async(Trigger.Request()), time.monotonic() + 0.3
    while not reply.done() or time.monotonic() < until_s:
        rclpy.spin_once(node, timeout_sec=0.05)
    started += reply.result().success
print(heard, node.get_service_names_and_types(), node.get_node_names())
"""


def secrets_in(text, policies):
    """Each policy's file and contract are named after it. Eight digits would give a hash away."""
    hashes = [hashlib.sha256(path.read_bytes()).hexdigest()[:8] for path in policies.values()]
    return [secret for secret in [*policies, *hashes] if secret in text.lower()]


def files_of(folder):
    """Names and contents, with the logs unpacked; all but the key."""
    texts = []
    for path in folder.rglob("*"):
        if path.is_file() and path.relative_to(folder).parts[0] != "key":
            content = scan(path, lambda _: True) if path.suffix == ".mcap" else path.read_bytes()
            texts.append(f"{path} {content!r}")
    return "\n".join(texts)


def commands_on(folder, policies, out):
    log, texts = min(folder.glob("*.mcap")), []
    exports = ["-o", out / "t.tex", "-o", out / "t.md", "-o", out / "t.csv"]
    for words in (
        ["score", folder],
        ["score", folder, "--json", "--tolerance-rad", "0.5"],
        ["replay", log, "--json"],
        ["compare", folder, *exports, "--trials", out / "trials.csv"],
        ["compare", folder, "--json"],
        ["report", folder, "-o", out / "report.html"],
        ["study", "status", folder],
        ["study", "note", log, "all well"],
    ):
        result = CliRunner().invoke(build_app(), [*map(str, words)])
        assert result.exit_code == 0, (words, result.output, result.exception)
        texts.append(result.output)
    peek = ["replay", str(log), "--policy", str(policies["walrus"])]
    return "\n".join([*texts, repr(CliRunner().invoke(build_app(), peek).exception), files_of(out)])


def test_a_blinded_study_survives_a_kill_and_ends_in_a_report(policies, tmp_path):
    plan_file = write_plan(tmp_path / "plan.yaml", policies, trials=2, rules={"time_limit_s": 2})
    words, folder = (f"experiment:={plan_file}", "pose:=truth"), tmp_path / "logs/plan"
    seen = {}
    with (
        Run(
            "cube_reorientation", folder.parent, *words, "autostart:=false", "console:=true"
        ) as run,
        ThreadPoolExecutor(1) as pool,
    ):
        address = run.expect(r"The console is at (\S+)")[1].rstrip("/")
        if "Trial 1 waits" not in run.output:
            run.expect("Trial 1 waits")
        operator = pool.submit(ros_script, _OPERATOR, run.namespace)
        seen["processes"] = str([(p.cmdline(), p.environ()) for p in run.nodes().values()])
        run.expect(r"Trial 3/4 .* s, ")
        fetch = build_opener(ProxyHandler({})).open
        pages = [fetch(f"{address}/{page}", timeout=30).read() for page in ("state", "trials")]
        run.signal_all(signal.SIGKILL)
        seen |= {"terminal": run.output, "console": str(pages)}
        seen["topics"] = operator.result()
    seen["commands"] = commands_on(folder, policies, tmp_path / "out")
    seen["files"] = files_of(folder)
    assert "policy/record" in seen["topics"] and '"phase"' in seen["topics"]
    assert {where: secrets_in(text, policies) for where, text in seen.items()} == {
        where: [] for where in seen
    }
    assert len(secrets_in((folder / "key/key.json").read_text(), policies)) == 4

    before = {log: log.read_bytes() for log in folder.glob("*.mcap")}
    with Run("cube_reorientation", folder.parent, *words, "console:=false") as run:
        assert run.finish() == 0, run.output
    during, _, after = run.output.partition("Blinded study plan: finished, 4 of 4 trials")
    assert secrets_in(during, policies) == [] and "quokka minus walrus" in after
    assert "walrus" in (folder / "results/report.html").read_text("utf-8")
    assert len(before) == 3 and all(log.read_bytes() == data for log, data in before.items())
    results = load_comparison([folder]).results
    counted = sorted((row.group, row.block, row.outcome) for row in results.counted)
    assert counted == [(name, block, "time_limit") for name in sorted(policies) for block in "12"]
    assert {row.outcome for row in results.rows if row.set_aside} <= {"incomplete"}


def test_evaluate_runs_a_study_in_workers_and_only_once(plan_file, tmp_path):
    plan_file.write_text(plan_file.read_text() + "rules: {time_limit_s: 1}\n")
    words = ("cube_reorientation", f"experiment:={plan_file}", f"log_dir:={tmp_path}")
    for workers in (2, 1):
        result = eigendex("evaluate", *words, "--workers", workers)
        assert result.returncode == 0, result.stderr
        assert str(tmp_path / "plan/results/report.html") in result.stdout
        assert len(list(tmp_path.rglob("*.mcap"))) == 6
