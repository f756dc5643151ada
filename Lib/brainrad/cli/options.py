"""Flags made from the options classes, and the arguments that several commands share."""

import argparse
from collections.abc import Mapping
from typing import Any, TypeVar

from brainrad.core.errors import InputError
from brainrad.core.settings import Options, Setting, settings_of
from brainrad.studies.catalog import STUDIES

Chosen = TypeVar("Chosen", bound=Options)


def add_options(parser: argparse.ArgumentParser, options: type[Options], **changes: Mapping[str, Any] | None) -> None:
    """Add a flag for each setting. `changes` holds argparse keywords for a setting, or None to leave it out."""
    for setting in settings_of(options):
        if (changed := changes.get(setting.name, {})) is not None:
            parser.add_argument(setting.flag, dest=setting.name, **{**_keywords(setting), **changed})


def _keywords(setting: Setting) -> dict[str, Any]:
    described = setting.help.replace("%", "%%")
    if bool in setting.types and setting.default:
        return {"action": "store_false", "help": f"Do not {described[0].lower()}{described[1:]}"}
    if bool in setting.types:
        return {"action": "store_true", "help": described}
    if setting.default not in (None, ()):
        described += f" The default is {setting.default}."
    keywords: dict[str, Any] = {"metavar": setting.metavar, "help": described}
    if setting.choices:
        keywords["choices"] = setting.choices
    elif Mapping in setting.types or (tuple in setting.types and float not in setting.types):
        keywords["action"] = "append"
    return keywords


def options_from(args: argparse.Namespace, options: type[Chosen]) -> Chosen:
    """The options that the flags of `add_options` were given."""
    given = {setting: getattr(args, setting.name, None) for setting in settings_of(options)}
    return options(**{setting.name: _value(setting, value) for setting, value in given.items()})


def _value(setting: Setting, given: Any) -> Any:
    if not isinstance(given, list):
        return setting.parse(given) if isinstance(given, str) else given
    return assignments(setting.flag, given) if Mapping in setting.types else setting.parse(",".join(given))


def assignments(flag: str, given: list[str]) -> dict[str, str]:
    """The values of a flag that is repeated as NAME=VALUE."""
    values: dict[str, str] = {}
    for text in given:
        name, _, value = (part.strip() for part in text.partition("="))
        if not name or not value:
            raise InputError(f"{flag} takes NAME=VALUE, but was given {text!r}.")
        if name.casefold() in map(str.casefold, values):
            raise InputError(f"{flag} gives {name} twice.")
        values[name] = value
    return values


def add_study(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("study", metavar="STUDY", help=f"One of {', '.join(STUDIES)}, or a custom study's file.")


def add_model(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "model", metavar="MODEL", help="A .brainrad file, or a shipped one: posterior-fossa or gbm-vs-met."
    )


def add_json(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="Print JSON.")
