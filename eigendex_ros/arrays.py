"""Reads NumPy's files, and bounds what an archive unpacks to."""

import zipfile
from collections.abc import Collection, Mapping
from pathlib import Path

import numpy as np

from eigendex_ros.errors import InputError


def check_unpacked(archive: zipfile.ZipFile, max_bytes: int) -> None:
    """Raises InputError. Readers stop at the sizes that an archive declares."""
    if (size := sum(member.file_size for member in archive.infolist())) > max_bytes:
        raise InputError(f"it unpacks to {size:,} bytes, over the limit of {max_bytes:,}")


def read_arrays(
    path: Path, required: Collection[str], optional: Collection[str], max_bytes: int
) -> dict[str, np.ndarray]:
    """The named arrays of a .npz file, in any letter case. Raises InputError.

    If only one is required, it may be a .npy file, or a .npz file's only array under any name.
    """
    if not path.is_file():
        raise InputError(f"{path}: no such file")
    try:
        file = np.load(path, mmap_mode="r", allow_pickle=False)
        if isinstance(file, np.ndarray):
            if file.nbytes > max_bytes:
                raise InputError(f"{file.nbytes:,} bytes is over the limit of {max_bytes:,}")
            return _pick({"one array": file}, required, optional)
        with file:
            check_unpacked(file.zip, max_bytes)
            return _pick(file, required, optional)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    except OSError:
        raise
    except Exception:  # NumPy, zipfile and zlib each have their own errors.
        raise InputError(f"{path}: expected a whole .npy or .npz file of plain arrays") from None


def _pick(
    file: Mapping[str, np.ndarray], required: Collection[str], optional: Collection[str]
) -> dict[str, np.ndarray]:
    names = {name.lower(): name for name in file}
    if len(names) == len(required) == 1:
        names = dict(zip(required, file, strict=True))
    if missing := [name for name in required if name not in names]:
        raise InputError(f"expected arrays {', '.join(missing)}; found {', '.join(file)[:300]}")
    return {key: np.asarray(file[names[key]]) for key in (*required, *optional) if key in names}
