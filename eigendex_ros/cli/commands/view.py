from pathlib import Path
from typing import Annotated

import typer

app = typer.Typer()


@app.command()
def view(log: Annotated[Path, typer.Argument(help="A trial log.")]) -> None:
    """Play a log back in the browser, with a scrubber."""
    import signal
    from contextlib import suppress

    from eigendex_ros.console.playback import Playback
    from eigendex_ros.console.server import serve

    with suppress(KeyboardInterrupt), serve(Playback(log)) as address:
        print(f"The log is at {address} until you press Ctrl-C.", flush=True)
        signal.pause()
