"""Sort a folder of DICOM files into series, and find the series that a path names."""

import hashlib
import os
import re
from collections import Counter
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path

from brainrad.core.errors import ImageError, LimitError, MaskError
from brainrad.core.text import listed
from brainrad.imaging import names, tags
from brainrad.imaging.dicom_frames import (
    INSTANCE,
    MASK_MODALITIES,
    POSITION,
    SERIES_NUMBER,
    Frame,
    read_frames,
)
from brainrad.imaging.sequence_tags import weighting

MAX_FILES = 50_000
# A path, with the time and size that show whether it has changed.
_File = tuple[Path, int, int]


@dataclass(frozen=True, eq=False)
class Series:
    """A series of images, or one SEG or RTSTRUCT file. `key` tells it from the others of its folder: "#12"."""

    key: str
    frames: tuple[Frame, ...]

    @property
    def is_mask(self) -> bool:
        return self.frames[0].header.get(tags.MODALITY) in MASK_MODALITIES

    @property
    def name(self) -> str:
        """The key and the description, in letters that any path may hold."""
        description = re.sub(r"[^\w+-]+", " ", self.frames[0].header.get(tags.DESCRIPTION, ""))
        return f"{self.key} {description.strip()}".strip()

    @cached_property
    def folder(self) -> Path:
        return Path(os.path.commonpath({frame.path.parent for frame in self.frames}))

    @cached_property
    def kinds(self) -> list[list[Frame]]:
        """The frames by kind. One series may hold two echoes, or several b-values with their ADC map."""
        kinds: dict[tuple[str | None, ...], list[Frame]] = {}
        for frame in self.frames:
            kinds.setdefault(tuple(map(frame.header.get, tags.ACQUISITION)), []).append(frame)
        return list(kinds.values())

    @property
    def is_diffusion(self) -> bool:
        """Whether any frame is diffusion-weighted. By its own tags, the b=0 image beside it may pass for T2."""
        return any((found := weighting(kind[0].header)) and found.sequence == "DWI" for kind in self.kinds)


@dataclass(frozen=True)
class Contents:
    """The series under a folder, and the error of each file that is too damaged to tell whose it is."""

    series: tuple[Series, ...]
    damaged: tuple[str, ...]


def read_folder(folder: Path) -> Contents:
    """Read the headers under `folder`. Those of the last few folders are kept for as long as no file changes."""
    return _sorted_out(_files(folder))


def _files(folder: Path) -> tuple[_File, ...]:
    files = []
    for here, paths in names.visible_files(folder):
        for path in paths:
            if not names.IMAGE_SUFFIX.search(path.name) and path.is_file():
                status = path.stat()
                files.append((path, status.st_mtime_ns, status.st_size))
        if len(files) > MAX_FILES:
            raise LimitError(f"{folder} holds over {MAX_FILES:,} files, up to {here}. Give the folder of one patient.")
    return tuple(files)


@lru_cache(maxsize=4)
def _sorted_out(files: tuple[_File, ...]) -> Contents:
    found: dict[str, dict[object, Frame]] = {}
    damaged = []
    for path in filter(names.is_dicom, (path for path, _, _ in files)):
        try:
            frames = read_frames(path)
        except ImageError as error:
            damaged.append(str(error))
            continue
        for frame in frames:
            if frame.header.get(tags.MODALITY) in MASK_MODALITIES:
                found[frame.header.get(INSTANCE) or str(path)] = {path: frames[0]}
            elif POSITION in frame.header:
                # A slice that was copied twice counts once.
                same = (frame.index, *frame.header.values()) if INSTANCE in frame.header else frame
                found.setdefault(frame.header.get(tags.SERIES, ""), {}).setdefault(same, frame)
    groups = {uid: tuple(frames.values()) for uid, frames in found.items()}
    numbers = {uid: int(tags.number(frames[0].header, SERIES_NUMBER) or 0) for uid, frames in groups.items()}
    counts, series = Counter(numbers.values()), []
    for uid in sorted(groups, key=lambda uid: (numbers[uid], uid)):
        # Two studies both start at series 1.
        mark = "" if counts[numbers[uid]] == 1 else "-" + hashlib.sha256(uid.encode()).hexdigest()[:6]
        series.append(Series(f"#{numbers[uid]}{mark}", groups[uid]))
    return Contents(tuple(series), tuple(damaged))


def series_paths(folder: Path) -> dict[Path, Series]:
    """Return the series under `folder` by the paths that name them: a mask's file, a folder, or folder/#12."""
    files, paths = _files(folder), {}
    series = _already_sorted(files) or _sorted_out(files).series
    for one in series:
        if one.is_mask:
            paths[one.frames[0].path] = one
        elif not any(_reaches_into(other, one.folder) for other in series if other is not one):
            paths[one.folder] = one
        else:
            paths[folder / one.name] = one
    return paths


def _already_sorted(files: tuple[_File, ...]) -> list[Series]:
    """Return samples of the series where each has a folder to itself, which spares a cohort most of its headers."""
    folders: dict[Path, list[_File]] = {}
    for file in files:
        folders.setdefault(file[0].parent, []).append(file)
    found: list[Series] = []
    for own in folders.values():
        # A stray file of another kind, such as a SEG, stands out by its size.
        by_size = sorted(own, key=lambda file: file[2])
        sample = {*own[:: len(own) // 8 + 1], own[-1], *by_size[:3], *by_size[-3:]}
        series = _sorted_out(tuple(sorted(sample))).series
        # Which b-values and maps a diffusion series holds, only all of its headers tell.
        if len(series) == 1 and (series[0].is_diffusion or len(series[0].kinds) > 1):
            series = _sorted_out(tuple(own)).series
        found += series
    images = [one for one in found if not one.is_mask]
    is_apart = not any(one is not other and _reaches_into(other, one.folder) for one in images for other in images)
    return (
        found if is_apart and len({one.frames[0].header.get(tags.SERIES) for one in images}) == len(images) > 1 else []
    )


def _reaches_into(series: Series, folder: Path) -> bool:
    if series.is_mask or series.folder.is_relative_to(folder):
        return not series.is_mask
    return folder.is_relative_to(series.folder) and any(folder in frame.path.parents for frame in series.frames)


def mask_file(path: Path) -> Path:
    """Return `path`, or the one SEG or RTSTRUCT in it where it is a folder."""
    masks = [one.frames[0].path for one in read_folder(path).series if one.is_mask] if path.is_dir() else [path]
    if len(masks) != 1:
        raise MaskError(f"{path} is a folder with {len(masks)} DICOM SEG or RTSTRUCT files. Give the mask's file.")
    return masks[0]


def find_series(path: Path) -> Series:
    """Return the series that folder/#12 names, the only one in a folder, or that of a multi-frame file."""
    if os.path.isfile(path):
        if len(frames := read_frames(path)) < 2:
            raise ImageError(f"{path} is a single DICOM slice, or no image. Give the series' folder.")
        return Series("", tuple(frames))
    key = names.series_key(path)
    folder = path.parent if key else path
    contents = read_folder(folder)
    images = [series for series in contents.series if not series.is_mask]
    if contents.damaged and len(images) < 2:
        raise ImageError(contents.damaged[0])
    if not images:
        raise ImageError(f"{folder} holds no DICOM images. Give an image file, or the folder of one series.")
    chosen = [series for series in images if key in (None, series.key)]
    if len(chosen) != 1:
        lacking = f", but no {key}" if key else ""
        raise ImageError(
            f"{folder} holds {len(images)} DICOM series ({listed([series.name for series in images], 40)}){lacking}. "
            f"Name one, as in {folder / images[0].key}."
        )
    return chosen[0]
