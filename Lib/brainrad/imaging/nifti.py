"""What a NIfTI header says and ITK does not pass on: its second transform, and why it cannot be read."""

import gzip
import struct
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from shutil import copyfileobj
from typing import BinaryIO, cast

import numpy as np

from brainrad.core.arrays import Floats

HEADER_BYTES = 352
_NIFTI_2_BYTES = 540
# Meters, millimeters and micrometers, by their code.
_MM = {1: 1000.0, 2: 1.0, 3: 0.001}
_RAS_TO_LPS = np.diag([-1.0, -1.0, 1.0, 1.0])
# ITK refuses axes that are this far from square, though an sform that was written to a few decimals is.
_SQUARE, _ROUNDED = 1e-4, 0.01


def is_compressed(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(2) == b"\x1f\x8b"


def open_nifti(path: Path) -> BinaryIO:
    return cast(BinaryIO, gzip.open(path)) if is_compressed(path) else path.open("rb")


@dataclass(frozen=True)
class NiftiHeader:
    """A file's first bytes. Fields are at the offsets that nifti1.h gives them."""

    raw: bytes

    @staticmethod
    def of(path: Path) -> "NiftiHeader":
        """Raises EOFError, OSError or zlib.error for a damaged file."""
        with open_nifti(path) as file:
            if len(raw := file.read(HEADER_BYTES)) < HEADER_BYTES:
                raise EOFError
        return NiftiHeader(raw)

    @property
    def order(self) -> str:
        """The byte order. The header opens with its own length, a small number, which shows it."""
        return "<" if self.raw[0] else ">"

    def _field(self, kind: str, offset: int) -> Floats:
        return np.array(struct.unpack_from(self.order + kind, self.raw, offset), float)

    @property
    def is_nifti_2(self) -> bool:
        return bool(self._field("i", 0)[0] == _NIFTI_2_BYTES)

    @property
    def voxel_bytes(self) -> int:
        count, *sizes = self._field("8h", 40)
        return int(np.prod(np.maximum(sizes[: int(count)], 1)) * self._field("h", 72)[0]) // 8

    @property
    def sform(self) -> Floats | None:
        return self._field("12f", 280).reshape(3, 4) if self._field("h", 254)[0] > 0 else None

    @property
    def qform(self) -> Floats | None:
        if self._field("h", 252)[0] <= 0:
            return None
        (handedness, *spacing), vector = self._field("4f", 76), self._field("3f", 256)
        cross = np.cross(np.eye(3), vector)
        turn = np.eye(3) + 2 * np.sqrt(max(1 - float(vector @ vector), 0)) * cross + 2 * cross @ cross
        return np.c_[turn * spacing * (1, 1, -1 if handedness < 0 else 1), self._field("3f", 268)]

    @property
    def affines(self) -> list[Floats]:
        """The transforms that the header holds, as a Volume's affine."""
        forms = [form for form in (self.sform, self.qform) if form is not None and np.isfinite(form).all()]
        forms = [form for form in forms if np.linalg.det(form[:, :3])]
        mm = _MM.get(self.raw[123] & 7, 1.0)
        return [_RAS_TO_LPS @ np.r_[mm * form[:, [2, 1, 0, 3]], [[0, 0, 0, 1]]] for form in forms]

    def squared(self) -> bytes | None:
        """Return the header with its sform made square, if it has no other transform and rounding has skewed it."""
        if (sform := self.sform) is None or self.qform is not None or not np.isfinite(sform).all():
            return None
        spacing = np.linalg.norm(sform[:, :3], axis=0)
        axes = sform[:, :3] / np.maximum(spacing, 1e-9)
        if not _SQUARE / 2 < np.abs(axes @ axes.T - np.eye(3)).max() < _ROUNDED:
            return None
        left, _, right = np.linalg.svd(axes)
        raw = bytearray(self.raw)
        struct.pack_into(self.order + "12f", raw, 280, *np.c_[left @ right * spacing, sform[:, 3]].ravel())
        return bytes(raw)


@contextmanager
def with_header(path: Path, header: bytes) -> Iterator[Path]:
    """Yield a temporary copy of a NIfTI file that has another header."""
    with tempfile.TemporaryDirectory() as folder:
        with open_nifti(path) as source, Path(folder, "image.nii").open("wb") as copy:
            source.seek(len(header))
            copy.write(header)
            copyfileobj(source, copy)
        yield Path(folder, "image.nii")
