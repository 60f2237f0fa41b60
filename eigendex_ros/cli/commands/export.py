from pathlib import Path
from typing import Annotated

import typer

from eigendex_ros.cli.output import ForceFlag, JsonFlag, print_json

app = typer.Typer()


@app.command()
def export(
    file: Annotated[
        Path, typer.Argument(help="An rl_games or rsl_rl checkpoint, or an ONNX file.")
    ],
    contract: Annotated[str, typer.Option(help="A preset's name, or a contract file.")],
    output: Annotated[Path, typer.Option("--output", "-o", help="The policy file to write.")],
    verify: Annotated[
        Path | None, typer.Option(help="Steps recorded in your trainer (.npz) to check against.")
    ] = None,
    ignore_statistics: Annotated[
        bool,
        typer.Option(
            "--ignore-statistics", help="Accept a contract that the normaliser contradicts."
        ),
    ] = False,
    simulation_only: Annotated[
        bool, typer.Option("--simulation-only", help="Make real rigs refuse this policy.")
    ] = False,
    force: ForceFlag = False,
    as_json: JsonFlag = False,
) -> None:
    """Make a self-describing policy from a checkpoint."""
    from eigendex_ros.policy.contract import load_contract
    from eigendex_ros.policy.export import export_policy

    result = export_policy(
        file,
        load_contract(contract),
        output,
        simulation_only=simulation_only,
        overwrite=force,
        ignore_statistics=ignore_statistics,
        rollout=verify,
    )
    name = result.metadata.contract.name
    if as_json:
        keys = {"policy": output, "contract": name, "sha256": result.sha256}
        print_json(keys | {"max_error": result.max_error, "verified_steps": result.verified_steps})
        return
    print(f"Wrote {output} with contract {name}; largest error {result.max_error:.1e}.")
    if verify:
        print(f"All {result.verified_steps} steps of {verify} match.")
