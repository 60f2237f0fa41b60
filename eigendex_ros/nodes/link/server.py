"""`eigendex camera-host`: runs the pose node of each run that one robot host starts."""

import socket
import sys
from contextlib import closing, suppress
from pathlib import Path

from eigendex_ros.errors import EigendexError, Fault
from eigendex_ros.nodes.launching.dds import route_to
from eigendex_ros.nodes.launching.graph import REMOTE, describe_nodes
from eigendex_ros.nodes.launching.run_folder import run_folder
from eigendex_ros.nodes.launching.supervisor import catching_stops, run_graph
from eigendex_ros.nodes.link.offer import Offer
from eigendex_ros.nodes.link.session import PORT, Farewell, Greeting, Session

_POLL_S = 0.1


def serve_runs(robot_host: str, log_dir: Path) -> None:
    """Until a signal. It listens only on the interface that leads to `robot_host`."""
    own, expected = route_to(robot_host)
    try:
        server = socket.create_server((own, PORT))
    except OSError as error:
        raise Fault(f"{error.strerror}; is `eigendex camera-host` running already?") from None
    server.settimeout(_POLL_S)
    with server, catching_stops() as stops:
        print(
            f"Waiting for runs from {robot_host}. Its rig needs `camera_host: {own}`.", flush=True
        )
        while not stops:
            try:
                connection, (address, _) = server.accept()
            except TimeoutError:
                continue
            with closing(Session(connection, f"the robot host {address}")) as session:
                if address == expected:
                    _serve(session, address, log_dir)
                else:
                    print(f"eigendex: refused {address}; expected {expected}", file=sys.stderr)


def _serve(session: Session, address: str, log_dir: Path) -> None:
    try:
        session.send(Greeting.ours())
        offer = session.receive(Offer)
    except Fault:
        return  # It only looked, as `doctor` does, or it has told its own operator why not.
    try:
        reason = _run(offer, session, address, log_dir)
    except (EigendexError, OSError) as error:
        print(f"eigendex: {(reason := str(error))}", file=sys.stderr)
    with suppress(Fault):
        session.send(Farewell(reason=reason))


def _run(offer: Offer, session: Session, address: str, log_dir: Path) -> str:
    with run_folder() as folder:
        plan = offer.unpack(folder, log_dir)
        graph = describe_nodes(
            [REMOTE], plan, offer.leader, offer.followers, offer.namespace, [address]
        )
        with closing(graph):
            print(f"Run {plan.run_id} has begun, under {offer.namespace}.", flush=True)
            status = run_graph(graph, abandoned=session.has_news)
            print(f"Run {plan.run_id} has ended.", flush=True)
            return graph.errors() or ("its pose node died" if status else "it was stopped")
