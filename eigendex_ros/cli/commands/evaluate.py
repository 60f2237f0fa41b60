"""`eigendex evaluate`: simulated trials without ROS."""

import sys
from typing import Annotated

import typer

from eigendex_ros.cli.job_options import (
    CLUSTER_TIMEOUT_S,
    ClusterAddress,
    ClusterTimeout,
    one_thread_a_job,
)
from eigendex_ros.cli.output import JsonFlag, print_json
from eigendex_ros.cli.trial_options import GraphArgument, Words

app = typer.Typer()


@app.command()
def evaluate(
    graph: GraphArgument,
    words: Words = None,
    workers: Annotated[
        int | None, typer.Option(min=1, help="Processes on this machine; by default one a core.")
    ] = None,
    cluster: ClusterAddress = None,
    cluster_timeout: ClusterTimeout = CLUSTER_TIMEOUT_S,
    as_json: JsonFlag = False,
) -> None:
    """Run trials in simulation without ROS, as fast as the cores allow."""
    one_thread_a_job()
    from eigendex_ros.errors import InputError
    from eigendex_ros.jobs import Cluster
    from eigendex_ros.trials.analysis.score import annotated, summarize
    from eigendex_ros.trials.analysis.score_table import format_progress, format_scores
    from eigendex_ros.trials.evaluation import evaluate as evaluation
    from eigendex_ros.trials.planning.arguments import split_words
    from eigendex_ros.trials.planning.planner import make_plan
    from eigendex_ros.trials.study.hooks import last_words

    values = {"pose": "truth"} | split_words(words or [])
    if values.get("robot", "sim").lower() != "sim":
        raise InputError(f"evaluate only simulates; use `eigendex run` for {values['robot']}")
    remote = None if cluster is None else Cluster(cluster, cluster_timeout)
    plan = make_plan(graph, values)
    scores = []
    for score in evaluation.evaluate(plan, workers, remote):
        scores.append(score)
        progress = format_progress(score.reached, score.waypoints)
        print(
            f"Trial {len(scores)}/{len(plan.slots)}: {score.outcome}, {progress}", file=sys.stderr
        )
    closing = last_words(plan)
    scores = annotated(scores)
    if as_json:
        print_json(summarize(scores))
    elif scores:
        print(f"\n{format_scores(scores)}")
    print(closing, end="", file=sys.stderr if as_json else sys.stdout)
    raise typer.Exit(int(any(score.outcome == "fault" for score in scores)))
