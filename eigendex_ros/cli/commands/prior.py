"""`eigendex prior fit`: a posture prior for a hand, from human postures."""

from enum import Enum
from pathlib import Path
from typing import Annotated

import typer

from eigendex_ros.cli.output import JsonFlag, print_json

app = typer.Typer(name="prior", help="Make posture priors.", no_args_is_help=True)
FingerMapOption = Annotated[
    str | None, typer.Option("--map", help="The URDF's finger map: a name or a file.")
]


class Side(str, Enum):
    left = "left"
    right = "right"


@app.command()
def fit(
    postures: Annotated[Path, typer.Argument(help="A .npz or .npy file of 21-keypoint postures.")],
    hand: Annotated[str, typer.Option(help="sharpa, allegro, leap, a URDF, or a finger map.")],
    out: Annotated[Path, typer.Option("--out", "-o", help="A new folder for the prior.")],
    finger_map: FingerMapOption = None,
    side: Annotated[
        Side | None,
        typer.Option(help="The humans' hand, if the file has no is_right.", case_sensitive=False),
    ] = None,
    k: Annotated[int | None, typer.Option("--k", "-k", help="Components to use.")] = None,
    variance: Annotated[float, typer.Option(help="Without -k: the share to keep.")] = 0.9,
    json: JsonFlag = False,
) -> None:
    """Mirror left hands, retarget the postures to a robot hand, and fit PCA."""
    from eigendex_ros.learning.prior.fit import fit_prior
    from eigendex_ros.learning.prior.hand import load_hand

    result = fit_prior(
        postures,
        load_hand(hand, finger_map),
        out,
        side=side.value if side else None,
        k=k,
        variance_share=variance,
    )
    if json:
        print_json(result)
        return
    print(
        f"{result['postures']:,} postures fitted, {result['skipped']:,} skipped as incomplete; "
        f"mean bone error {result['bone_error_rad']:.2f} rad\n"
        f"{result['k']} of {len(result['joint_names'])} components hold "
        f"{result['explained_variance']:.1%} of the variance\n"
        f"wrote {result['folder']}{'' if result['picture'] else ' (a picture needs matplotlib)'}"
    )
