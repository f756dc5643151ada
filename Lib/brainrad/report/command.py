"""The command that reproduces a run. It names none of the user's files, folders or machines."""

import os
import re
import shlex
from collections.abc import Sequence

from brainrad.core.options import FitOptions, OutputOptions, ValidateOptions, WorkerOptions
from brainrad.core.settings import settings_of

_PATH_METAVARS = ("PATH", "FILE", "DIR", "TABLE")


def reproducing_command(options: ValidateOptions, *, study: str | None = None, tables: int = 1) -> list[str]:
    """The words of the command that trains `study` again or, without one, validates or recalibrates again."""
    words = ["brainrad", "validate", "model.brainrad"] if study is None else ["brainrad", "train", study]
    if study is None and isinstance(options, FitOptions):
        words = ["brainrad", "recalibrate", "MODEL"]
    words += ["TABLE"] if tables == 1 else [f"TABLE{number + 1}" for number in range(tables)]
    # Where a run worked and wrote does not change its result.
    irrelevant = {setting.name for group in (OutputOptions, WorkerOptions) for setting in settings_of(group)}
    for setting in settings_of(type(options)):
        value = getattr(options, setting.name)
        # The seed is always stated, since a reader looks for it.
        if setting.name in irrelevant or (value == setting.default and setting.name != "seed"):
            continue
        text = ",".join(value) if isinstance(value, tuple) else str(value)
        if isinstance(value, bool):
            words.append(setting.flag)
        elif setting.metavar in _PATH_METAVARS:
            words += [setting.flag, setting.name.upper()]
        elif text.startswith("-"):  # A label such as -ve would be read as an option.
            words.append(f"{setting.flag}={text}")
        else:
            words += [setting.flag, text]
    return [*words, "--out", "FOLDER"]


def command_line(words: Sequence[str]) -> str:
    """Join the words, quoted for this system's shell."""
    return " ".join(map(_windows_word, words)) if os.name == "nt" else shlex.join(words)


def _windows_word(word: str) -> str:
    """Both of Windows' shells take double quotes. What either would expand inside them is quoted for PowerShell."""
    if re.fullmatch(r"[\w\\/:.-]+", word):
        return word
    if re.search(r'[$`%"“”„]|\\$', word):
        return "'" + re.sub("['‘’‚‛]", r"\g<0>\g<0>", word) + "'"
    return f'"{word}"'
