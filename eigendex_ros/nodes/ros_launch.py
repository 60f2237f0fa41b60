"""The graph as a ROS 2 launch description. Each launch file is one call of this."""

import sys
from pathlib import Path
from typing import Any

from launch.actions import DeclareLaunchArgument, OpaqueFunction, Shutdown, TimerAction
from launch_ros.actions import Node

from eigendex_ros.errors import Fault
from eigendex_ros.nodes.launching.graph import Graph, describe_graph
from eigendex_ros.trials.planning.arguments import Arguments, argument_names
from eigendex_ros.trials.planning.plan import Plan
from eigendex_ros.trials.planning.planner import make_plan
from eigendex_ros.trials.study.hooks import last_words
from launch import LaunchContext, LaunchDescription

_LEAVING_S = 2.0


def launch_description(launch_file: str, kind: str, **defaults: str) -> LaunchDescription:
    names = argument_names(kind)

    def start(context: LaunchContext) -> list[Any]:
        # `ros2 launch` accepts any name. When another file includes ours, some names are its own.
        top_level = Path(launch_file).name in (Path(word).name for word in sys.argv)
        given = context.launch_configurations
        typed = {word.partition(":=")[0] for word in context.argv} if top_level else set()
        values = {name: given[name] for name in given if given[name] and name in {*names, *typed}}
        plan = make_plan(kind, values)
        if not plan.slots:
            print(last_words(plan), end="")
            return []
        return _actions(plan, describe_graph(plan))

    declared = [
        DeclareLaunchArgument(name, default_value=defaults.get(name, ""), description=_help(name))
        for name in names
    ]
    return LaunchDescription([*declared, OpaqueFunction(function=start)])


def _help(name: str) -> str:
    field = Arguments.model_fields[name]
    return f"{field.description}" + ("" if field.default is None else f" Empty: {field.default}.")


def _actions(plan: Plan, graph: Graph) -> list[Any]:
    statuses: dict[str, int] = {}
    required = [node.name for node in graph.nodes if node.required]

    def on_exit(name: str) -> Any:
        def handle(event: Any, context: LaunchContext) -> list[Any]:
            statuses[name] = event.returncode
            if gone := len(statuses) == len(graph.nodes):
                graph.close()
                print(last_words(plan), end="", flush=True)
                if failed := [name for name in statuses if name in required and statuses[name]]:
                    # Only an exception makes `ros2 launch` exit with a status other than 0.
                    raise Fault(f"the run failed; see the {failed[0]} node's message above")
            if context.is_shutdown or (name not in required and not gone):
                return []
            shutdown = Shutdown(reason=f"the {name} node exited")
            if gone or event.returncode:
                return [shutdown]
            # The others are leaving too, and asyncio reports 255 for one that a signal just misses.
            return [TimerAction(period=_LEAVING_S, actions=[shutdown])]

        return handle

    return [
        Node(
            executable=sys.executable,
            arguments=node.arguments,
            exec_name=node.name,
            name=node.name,
            namespace=graph.namespace,
            remappings=graph.remappings,
            ros_arguments=["-p", f"use_sim_time:={str(graph.use_sim_time).lower()}"],
            additional_env=graph.environment,
            output="screen",
            on_exit=on_exit(node.name),
        )
        for node in graph.nodes
    ]
