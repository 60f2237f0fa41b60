from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from eigendex_ros.cli.output import ForceFlag, JsonFlag, print_json, print_table

if TYPE_CHECKING:
    from eigendex_ros.perception.markers.layout import Layout
    from eigendex_ros.shapes import Body

app = typer.Typer()


@app.command()
def track(
    folder: Annotated[Path, typer.Argument(help="Holds rgb/, depth/ and camera.json.")],
    target: Annotated[
        Path,
        typer.Option(
            "--object", help="A mesh in metres (OBJ, STL, PLY), a cube's config.json, or a task."
        ),
    ],
    start: Annotated[
        Path | None, typer.Option(help="A 4x4 JSON matrix: roughly the first T_camera_object.")
    ] = None,
    video: Annotated[Path | None, typer.Option(help="Write an overlay to this .mp4.")] = None,
    force: ForceFlag = False,
    as_json: JsonFlag = False,
) -> None:
    """Find the object's pose in recorded frames."""
    from eigendex_ros.perception.playback import read_start, track_folder

    T_start = read_start(start) if start else None
    frames = track_folder(folder, _load_object(target), T_start, video, force)
    states = Counter(frame["state"] for frame in frames)
    if as_json:
        print_json({"frames": frames, "states": states})
        return
    rows = []
    for frame in frames:
        T = frame["T_camera_object"]
        place = " ".join(f"{row[3]:.4f}" for row in T[:3]) if T else frame["reason"]
        rows.append((frame["image"], frame["state"], place))
    print_table(("Image", "State", "x y z (m)"), rows)
    print(", ".join(f"{count} {state}" for state, count in states.items()))


def _load_object(path: Path) -> "Body | Layout":
    from eigendex_ros.perception.markers.layout import load_layout
    from eigendex_ros.shapes import Body, load_mesh
    from eigendex_ros.trials.task import load_task

    if path.suffix.lower() in ("", ".yaml", ".yml"):
        return load_task(path).body
    if path.suffix.lower() == ".json":
        return load_layout(path)
    load_mesh(path)  # Its refusals name no key of a task file.
    return Body(name=path.stem, mesh=path)
