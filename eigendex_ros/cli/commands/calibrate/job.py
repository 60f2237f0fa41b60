"""Where a calibration's samples come from, and where its results go. Fields are options."""

import sys
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from inspect import Parameter, Signature, signature
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from eigendex_ros.cli.commands.calibrate.options import Pattern, Serial
from eigendex_ros.cli.output import ForceFlag, JsonFlag, print_json
from eigendex_ros.errors import InputError
from eigendex_ros.files import check_free

if TYPE_CHECKING:
    from eigendex_ros.hardware.rig import Rig
    from eigendex_ros.perception.calibration.guided import Feeds, Session, Solve
    from eigendex_ros.perception.calibration.result import Result
    from eigendex_ros.perception.calibration.sample_set import SampleSet


def with_job_options(command: Callable[..., None]) -> Callable[..., None]:
    """For Typer: the command, with the fields of its first parameter's class as more options."""
    job_parameter, *own = signature(command).parameters.values()
    shared = signature(job_parameter.annotation).parameters

    def run(**values: Any) -> None:
        job = job_parameter.annotation(**{name: values.pop(name) for name in shared})
        job.prepare(command.__name__)
        command(job, **values)

    options = [option.replace(kind=Parameter.KEYWORD_ONLY) for option in (*own, *shared.values())]
    run.__name__, run.__doc__ = command.__name__, command.__doc__
    run.__signature__ = Signature(options)  # type: ignore[attr-defined]
    return run


class _Terminal:
    """Talks on standard error, which leaves standard output to the result."""

    def say(self, text: str) -> None:
        print(text, file=sys.stderr)

    def ask(self, prompt: str) -> str | None:
        print(prompt, end="", file=sys.stderr, flush=True)
        return sys.stdin.readline() or None


@dataclass
class Job:
    samples: Annotated[
        Path | None, typer.Option(help="A set file, or a folder of samples or images.")
    ] = None
    rig_file: Annotated[
        str | None, typer.Option("--rig", help="A rig file: take the samples now, guided.")
    ] = None
    keep: Annotated[Path | None, typer.Option(help="A new folder for the guided samples.")] = None
    serial: Serial = None
    output: Annotated[Path | None, typer.Option("--output", "-o", help="The file to write.")] = None
    force: ForceFlag = False
    as_json: JsonFlag = False

    def prepare(self, name: str) -> None:
        """Refuses what it can before a device is opened, or anybody takes a sample."""
        if (self.samples is None) == (self.rig_file is None):
            raise InputError("expected either --samples, to solve from files, or --rig")
        self.rig: Rig | None = None
        self._folder = self.keep or Path(time.strftime(f"{name}-%Y%m%d-%H%M%S"))
        if self.rig_file is not None:
            from eigendex_ros.hardware.rig import load_rig

            self.rig = load_rig(self.rig_file)
            self.output = self.output or self._folder / f"{name}.yaml"
        if self.output:
            check_free(self.output, self.force)

    def stored(self, **given: Any) -> "SampleSet":
        """The samples of `--samples`. `given` replaces keys of their set."""
        from eigendex_ros.perception.calibration.sample_set import load_samples

        assert self.samples
        return load_samples(self.samples, {"serial": self.serial} | given)

    def session(self, feeds: "Feeds", **given: Any) -> "Session":
        """Takes samples on `--rig`. `given` are keys of their set."""
        from eigendex_ros.perception.calibration.guided import Session
        from eigendex_ros.perception.calibration.sample_set import SampleSet

        assert self.rig
        header = {"serial": self.serial} | given | {"robot": self.rig.robot, "samples": ()}
        return Session(feeds, _Terminal(), SampleSet.model_validate(header), self._folder)

    def finish(self, result: "Result") -> None:
        written = self._write(result)
        if self.as_json:
            values = result.file.model_dump(mode="json", exclude_none=True)
            print_json(values | {"left_out": list(result.left_out)} | written)
            return
        print(result.summary)
        if numbers := ", ".join(map(str, result.left_out)):
            print(f"Left out, as outliers or without the target: samples {numbers}.")
        for path in written.values():
            print(f"Wrote {path}")
        if not self.output:
            print("Pass -o FILE to save it.")

    def _write(self, result: "Result") -> dict[str, Path]:
        from eigendex_ros.perception.calibration.storage import save

        if not self.output:
            return {}
        save(result.file, self.output, self.force)
        return {"output": self.output}


@dataclass
class ViewJob(Job):
    """Its samples are a camera's views of a target."""

    camera: Annotated[str | None, typer.Option(help="Which of the rig's cameras.")] = None
    target: Pattern = None
    overlay: Annotated[
        Path | None, typer.Option(help="The picture to write. Default: beside -o.")
    ] = None

    def prepare(self, name: str) -> None:
        from eigendex_ros.perception.calibration.sample_set import OVERLAY_SUFFIX
        from eigendex_ros.perception.calibration.targets import Charuco, parse_target
        from eigendex_ros.perception.image_files import check_image_name

        super().prepare(name)
        self._picture = self.overlay or (self.output and self.output.with_suffix(OVERLAY_SUFFIX))
        if self._picture:
            check_image_name(self._picture)
            check_free(self._picture, self.force)
        self._named_pattern = parse_target(self.target) if self.target else None
        self.pattern = self._named_pattern or Charuco()  # Stored samples may name their own.

    def run(
        self,
        solve: "Solve",
        instruction: str,
        joints: Sequence[str] = (),
        distinct: bool = True,
        **given: Any,
    ) -> None:
        """On a rig, `joints` are read with each view, and with `distinct` the views must differ."""
        if self.rig is None:
            self.finish(solve(self.stored(target=self._named_pattern, **given)))
            return
        from eigendex_ros.nodes.commissioning.listen import Listener, camera_settings
        from eigendex_ros.perception.calibration.guided import Feeds

        with Listener(self.rig) as listener:
            read_joints = listener.joints(joints) if joints else None
            live = listener.camera(
                camera_settings(self.rig, self.camera), isinstance(self, PoseJob)
            )
            given |= {"camera": live.intrinsics, "serial": live.serial or self.serial}
            session = self.session(Feeds(live.read, read_joints), target=self.pattern, **given)
            result = session.collect_views(solve, instruction, distinct)
        self.finish(result)

    def _write(self, result: "Result") -> dict[str, Path]:
        from eigendex_ros.perception.calibration.overlay import draw_sheet
        from eigendex_ros.perception.image_files import save_image

        if self.overlay and not result.panels:
            raise InputError("--overlay needs samples with images")
        written = super()._write(result)
        if self._picture and result.lens and result.panels:
            save_image(draw_sheet(result.lens, result.panels), self._picture, self.force)
            written["overlay"] = self._picture
        return written


@dataclass
class PoseJob(ViewJob):
    """It finds the target's pose in each view, and so needs the camera's lens."""

    intrinsics: Annotated[
        Path | None, typer.Option(help="A lens file, for images that have none.")
    ] = None

    def prepare(self, name: str) -> None:
        super().prepare(name)
        if self.rig and self.intrinsics:
            raise InputError("--intrinsics is for --samples; a rig names its lens file itself")

    def stored(self, **given: Any) -> "SampleSet":
        from eigendex_ros.perception.calibration.files import load_intrinsics

        found = super().stored(**given)
        return found.with_lens(load_intrinsics(self.intrinsics)) if self.intrinsics else found
