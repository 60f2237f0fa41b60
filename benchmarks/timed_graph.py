"""One trial with timed drivers: `python -m benchmarks.timed_graph NODE NAME:=VALUE...`.

NODE is `ours`, or the kind of plain node that takes the policy node's place.
"""

import sys
from contextlib import closing
from dataclasses import replace

from eigendex_ros.nodes.launching.graph import (
    DRIVER_PREFIX,
    POLICY,
    RECORDER,
    NodeSpec,
    describe_graph,
)
from eigendex_ros.nodes.launching.supervisor import run_graph
from eigendex_ros.trials.planning.arguments import split_words
from eigendex_ros.trials.planning.planner import make_plan


def _timed(node: NodeSpec) -> NodeSpec:
    if not node.name.startswith(DRIVER_PREFIX):
        return node
    return replace(node, arguments=["-m", "benchmarks.timed_driver", *node.arguments[2:]])


def main(kind: str, *words: str) -> int:
    plan = make_plan("tool_task", split_words(words))
    others = (POLICY, RECORDER) if kind == "ours" else (RECORDER,)
    with closing(describe_graph(plan, others=others)) as graph:
        nodes = list(map(_timed, graph.nodes))
        if kind != "ours":
            nodes.append(
                NodeSpec("plain", ["-m", "benchmarks.plain_node", kind, plan.trial(1).id], False)
            )
        return run_graph(replace(graph, nodes=nodes))


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
