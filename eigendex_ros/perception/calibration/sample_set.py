"""The samples that a calibration is solved from, as the guided mode saves them."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import cv2
import numpy as np
from pydantic import ConfigDict, Field

from eigendex_ros.config import Settings, read_document, user_path, validate
from eigendex_ros.errors import InputError
from eigendex_ros.perception.calibration.files import Lens
from eigendex_ros.perception.calibration.foreign import Foreign
from eigendex_ros.perception.calibration.targets import (
    Charuco,
    Corners,
    Target,
    TargetField,
    describe_target,
)
from eigendex_ros.perception.calibration.transforms import Transform
from eigendex_ros.perception.camera import Intrinsics
from eigendex_ros.perception.image_files import images_in, read_image
from eigendex_ros.robot import RobotName

SET_NAME = "set.json"
OVERLAY_SUFFIX = ".overlay.png"
MAX_SAMPLES = 500


class Sample(Settings):
    image: Path | None = None  # Relative to the set's folder.
    T_base_flange: Transform | None = None
    T_cam_target: Transform | None = None  # Instead of an image.
    q_rad: dict[str, float] | None = None  # As measured.
    reference_rad: dict[str, float] | None = None  # The posture that the hand was held in.


class SampleSet(Settings):
    model_config = ConfigDict(extra="ignore")  # Sets often carry notes or an earlier answer.

    format_version: int = 1
    setup: Literal["eye_to_hand", "eye_in_hand", None] = None
    robot: RobotName | str | None = Field(None, union_mode="left_to_right")  # Or any other arm.
    link: str | None = None  # The link of `robot` that is the flange.
    serial: str | None = Field(default=None, coerce_numbers_to_str=True)
    camera: Intrinsics | None = None
    target: TargetField | None = None
    samples: tuple[Sample, ...] = Field(max_length=MAX_SAMPLES)

    def column(self, key: str) -> list[Any]:
        """That value of every sample. Raises InputError if one lacks it."""
        if not self.samples:
            raise InputError("there are no samples")
        values = [getattr(sample, key) for sample in self.samples]
        for number, value in enumerate(values, 1):
            if value is None:
                raise InputError(f"sample {number} has no {key}")
        return values

    def with_lens(self, lens: Lens) -> "SampleSet":
        """Raises InputError if the lens is not that of the camera that took the samples."""
        lens.check_stream(self.camera or lens.intrinsics, self.serial)
        update = {"camera": lens.intrinsics, "serial": self.serial or lens.serial}
        return self.model_copy(update=update)

    @property
    def pattern(self) -> Target:
        return self.target or Charuco()

    @property
    def lens(self) -> Intrinsics:
        if self.camera is None:
            raise InputError("the samples have no `camera`; give a lens file with --intrinsics")
        return self.camera


class _MoveItSample(Foreign):
    effector_wrt_world: Transform
    object_wrt_sensor: Transform


@dataclass(frozen=True, eq=False)
class Shot:
    """A sample's image, with the target's corners."""

    index: int
    path: Path
    size_px: tuple[int, int]
    corners: Corners


def load_samples(path: Path, overrides: Mapping[str, Any] | None = None) -> SampleSet:
    """A set file, its folder, a folder of images, or MoveIt Calibration's list of samples.

    `overrides` replace the set's own values where they are not None. Image paths gain their folder.
    """
    if (path / SET_NAME).is_file():
        path /= SET_NAME
    if path.is_dir():
        names = [p.name for p in images_in(path) if not p.name.endswith(OVERLAY_SUFFIX)]
        if len(names) > MAX_SAMPLES:
            raise InputError(f"{path} holds {len(names):,} images, expected at most {MAX_SAMPLES}")
        folder, document = path, {"samples": [{"image": name} for name in names]}
    else:
        folder, document = path.parent, read_document(path)
    if isinstance(document, list):
        pairs = [validate(_MoveItSample, item, path) for item in document[: MAX_SAMPLES + 1]]
        document = {
            "samples": [
                Sample(T_base_flange=pair.effector_wrt_world, T_cam_target=pair.object_wrt_sensor)
                for pair in pairs
            ]
        }
    found = validate(SampleSet, document, path)
    given = {key: value for key, value in (overrides or {}).items() if value is not None}
    samples = (
        sample.model_copy(update={"image": sample.image and user_path(sample.image, folder)})
        for sample in found.samples
    )
    return found.model_copy(update=given | {"samples": tuple(samples)})


def find_shots(samples: SampleSet) -> list[Shot]:
    """The images that show the target. Raises InputError if none does, or one has another size."""
    shots = []
    size_px = samples.camera and (samples.camera.width, samples.camera.height)
    for index, path in enumerate(samples.column("image")):
        gray = read_image(path, cv2.IMREAD_GRAYSCALE)
        height, width = np.shape(gray)
        size_px = size_px or (width, height)
        if (width, height) != size_px:
            owner = "the calibration is for" if samples.camera else "the first image is"
            raise InputError(f"{path} is {width}x{height}, but {owner} {size_px[0]}x{size_px[1]}")
        if (corners := samples.pattern.find(gray)) is not None:
            shots.append(Shot(index, path, (width, height), corners))
    if not shots:
        raise InputError(
            f"none of the {len(samples.samples)} images shows {describe_target(samples.pattern)} "
            "exactly once; name the pattern with --target"
        )
    return shots
