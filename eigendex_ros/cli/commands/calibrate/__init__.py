import typer

from eigendex_ros.cli.commands.calibrate import convert, measure
from eigendex_ros.cli.commands.calibrate.job import with_job_options
from eigendex_ros.cli.commands.calibrate.response import response

app = typer.Typer(
    name="calibrate", help="Calibrate cameras, the table and joints.", no_args_is_help=True
)
for command in (
    measure.intrinsics,
    measure.extrinsics,
    measure.palm,
    measure.table,
    measure.joints,
):
    app.command()(with_job_options(command))
app.command("import")(convert.import_)
app.command()(convert.board)
app.command()(response)
