from contextlib import closing

import typer

from eigendex_ros.cli.trial_options import GraphArgument, Words

app = typer.Typer()


@app.command()
def run(graph: GraphArgument, words: Words = None) -> None:
    """Run trials as a ROS 2 graph, exactly as the launch files do."""
    from eigendex_ros.nodes.launching.graph import describe_graph
    from eigendex_ros.nodes.launching.supervisor import require_ros, run_graph
    from eigendex_ros.trials.planning.arguments import split_words
    from eigendex_ros.trials.planning.planner import make_plan
    from eigendex_ros.trials.study.hooks import last_words

    require_ros()
    plan = make_plan(graph, split_words(words or []))
    status = 0
    if plan.slots:
        with closing(describe_graph(plan)) as described:
            status = run_graph(described)
    print(last_words(plan), end="")
    raise typer.Exit(status)
