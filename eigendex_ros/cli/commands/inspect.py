from pathlib import Path
from typing import Annotated

import typer

from eigendex_ros.cli.output import JsonFlag, print_json, print_table

app = typer.Typer()


@app.command()
def inspect(
    policy: Annotated[Path, typer.Argument(help="An exported policy.")], as_json: JsonFlag = False
) -> None:
    """Print a policy's contract and provenance."""
    from eigendex_ros.policy.pipeline import Pipeline
    from eigendex_ros.policy.policy_file import load_policy

    loaded = load_policy(policy, split=False)
    metadata, contract = loaded.metadata, loaded.contract
    if as_json:
        print_json({"sha256": loaded.sha256} | metadata.model_dump(mode="json", exclude={"probes"}))
        return

    pipeline = Pipeline(contract)
    facts = {
        "contract": contract.name,
        "task": f"{contract.task} on {contract.robot} at {contract.rate_hz:g} Hz",
        "use": "simulation only" if metadata.simulation_only else "simulation or a real rig",
        "network": f"{pipeline.observer.size} observations to {pipeline.action_rule.size} actions",
        "formulation": contract.action.formulation,
        "state": ", ".join(f"{s.input} {list(s.shape)}" for s in metadata.ports.state) or "none",
        "sha256": loaded.sha256,
    }
    for key, value in (facts | metadata.provenance).items():
        print(f"{key:<20}{value}")
    terms = [(f"{at.start}:{at.stop}", name) for name, at in pipeline.observer.slices]
    print_table(("Slots", "Observation term"), terms)
    joints = [
        (name, j.lower_rad, j.upper_rad, j.default_rad, j.kp, j.kd, contract.group_of(name).mode)
        for name, j in contract.joints.items()
    ]
    print_table(("Joint", "Lower", "Upper", "Default", "kp", "kd", "Action"), joints)
