"""A prior's directions in an action's coordinates, and how much noise each starts with."""

from pathlib import Path

import numpy as np
from pydantic import Field, PositiveInt, ValidationInfo, field_validator

from eigendex_ros.config import ASSETS, Settings
from eigendex_ros.errors import InputError, unknown
from eigendex_ros.policy.prior_file import Prior, read_prior

SHIPPED_PRIORS = ASSETS / "models" / "priors"


def shipped_priors() -> list[str]:
    return sorted(path.parent.name for path in SHIPPED_PRIORS.glob("*/manifest.yaml"))


class PriorSource(Settings):
    folder: str  # A shipped prior's name, or a folder.
    k: PositiveInt | None = None  # None: as chosen when it was fitted.
    layout: str | None = None  # One of its manifest's deployment layouts.
    joint_names: tuple[str, ...] | None = None  # The robot's names for its columns, if they differ.
    spectrum_power: float = Field(default=1.0, ge=0, le=4)  # sigma_e follows std to this power.

    @field_validator("folder")
    @classmethod
    def _locate(cls, folder: str, info: ValidationInfo) -> str:
        if folder.lower() in shipped_priors():
            return folder.lower()
        path = (Path(info.context or "") / Path(folder).expanduser()).absolute()
        if not path.is_dir():
            raise unknown("prior", folder, [*shipped_priors(), "or a folder"])
        return str(path)

    @property
    def path(self) -> Path:
        return SHIPPED_PRIORS / self.folder  # An absolute folder replaces the left side.

    def read(self) -> Prior:
        return read_prior(self.path, self.layout)

    def directions(self, joint_names: tuple[str, ...]) -> tuple[np.ndarray, np.ndarray]:
        """Orthonormal rows (k, joints) in radians, and their relative sigmas (k,).

        Columns are matched by name. Joints that the prior lacks, such as an arm's, get zeros.
        """
        prior = self.read()
        names, k = self.joint_names or prior.joint_names, self.k or prior.rank()
        if len(set(names)) != len(names) or len(names) != len(prior.joint_names):
            raise InputError(
                f"prior {self.folder}: expected {len(prior.joint_names)} different joint names, "
                f"got {', '.join(names)}"
            )
        if foreign := [name for name in names if name not in joint_names]:
            raise InputError(
                f"prior {self.folder} is for another hand: it has joint {foreign[0]}, and the "
                f"robot has {', '.join(joint_names)}"
            )
        if k > (usable := int((prior.std_rad > 0).sum())):
            raise InputError(f"prior {self.folder}: k must be at most {usable}, got {k}")
        rows = np.zeros((k, len(joint_names)))
        rows[:, [joint_names.index(name) for name in names]] = prior.components[:k]
        return rows, prior.std_rad[:k] ** self.spectrum_power


def scale_to_rms(basis: np.ndarray, spectrum: np.ndarray, rms: float) -> np.ndarray:
    """Sigmas in proportion to `spectrum` that give the joints in `basis` this RMS of noise."""
    power = ((spectrum[:, None] * basis) ** 2).sum() / basis.any(axis=0).sum()
    return spectrum * rms / np.sqrt(power)


def random_directions(rows: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """The control: as many orthonormal rows, over the same joints, but random."""
    joints = rows.any(axis=0)
    random = np.zeros_like(rows)
    random[:, joints] = np.linalg.qr(rng.normal(size=(joints.sum(), len(rows))))[0].T
    return random


def eigendexplore_noise(
    rows: np.ndarray,
    spectrum: np.ndarray,
    scale_rad: np.ndarray,
    sigma: float = 1.0,
    eigen_share: float = 0.5,
) -> dict[str, list]:
    """The arguments of `EigenDEXploreDistribution`, from `PriorSource.directions`.

    `scale_rad` (joints,) is how far an action of 1 moves each target. The total variance equals
    that of independent noise of `sigma`, with `eigen_share` of the fingers' part along the rows.
    """
    basis = rows / scale_rad
    joint_sigma = sigma * np.sqrt(1 - eigen_share * rows.any(axis=0))
    eigen_sigma = scale_to_rms(basis, spectrum, sigma * np.sqrt(eigen_share))
    return {
        "basis": basis.tolist(),
        "joint_sigma": joint_sigma.tolist(),
        "eigen_sigma": eigen_sigma.tolist(),
    }
