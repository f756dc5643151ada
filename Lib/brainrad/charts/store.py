"""charts.json: a run's charts, which open with NumPy alone."""

import json
import zlib
from collections.abc import Iterable
from pathlib import Path

from brainrad.charts.chart import Chart
from brainrad.core.errors import InputError
from brainrad.core.files import PathLike, new_file
from brainrad.core.packed import pack, unpack
from brainrad.core.plain import from_plain, to_plain

FORMAT = 1


def save_charts(charts: Iterable[Chart], path: PathLike, *, overwrite: bool = False) -> None:
    with new_file(path, overwrite=overwrite) as file:
        text = json.dumps({"format": FORMAT, "charts": to_plain(list(charts), pack)}, separators=(",", ":"))
        file.write_text(text, encoding="utf-8")


def load_charts(path: PathLike) -> tuple[Chart, ...]:
    try:
        stored = json.loads(Path(path).read_bytes())
        if stored["format"] > FORMAT:
            raise InputError(f"{path} was written by a newer release. Update BrainTumorRadiomics to open it.")
        return from_plain(tuple[Chart, ...], stored["charts"], unpack)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error
    except (ValueError, KeyError, TypeError, EOFError, zlib.error) as error:
        raise InputError(f"{path} is damaged, or is not a file of charts: {error}.") from error
