"""How an option is declared once, and then checked, described and spelled for each front end.

A message names a setting by its keyword in backticks, as in "Choose one with `tumor_segment`." Python shows that as it
is. The command puts the flag in its place, and the panel the field's label.
"""

import difflib
import inspect
import os
import re
import textwrap
import types
import typing
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, fields
from functools import cache
from numbers import Integral, Real
from typing import Any, Literal, Self, TypeVar

from brainrad.core.errors import InputError
from brainrad.core.text import listed

MAX_WHOLE_NUMBER = 2**32 - 1


@dataclass(frozen=True, kw_only=True)
class Setting:
    """All that the front ends need to know about one field of an options class."""

    name: str
    annotation: Any
    default: Any
    # What a form calls it.
    label: str
    # One sentence, for --help, docstrings and tooltips.
    help: str
    flag: str
    # What the command's usage shows in place of the value.
    metavar: str | None = None
    minimum: int = 0

    @property
    def types(self) -> tuple[Any, ...]:
        """The types that a value may have, without their parameters."""
        return tuple(typing.get_origin(member) or member for member in self._members)

    @property
    def choices(self) -> tuple[str, ...]:
        literals = [member for member in self._members if typing.get_origin(member) is Literal]
        return typing.get_args(literals[0]) if literals else ()

    @property
    def _members(self) -> tuple[Any, ...]:
        is_union = typing.get_origin(self.annotation) in (typing.Union, types.UnionType)
        return typing.get_args(self.annotation) if is_union else (self.annotation,)

    def parse(self, text: str) -> Any:
        """Read a value as it is typed in a command or a form."""
        with suppress(ValueError):
            if float in self.types and tuple in self.types:
                return self.checked([float(part) for part in text.split(",")])
            if float in self.types or int in self.types:
                return self.checked(float(text) if float in self.types else int(text))
        return self.checked(text)

    def checked(self, value: Any) -> Any:
        """Return the value in its declared type, or refuse it."""
        if value is None:
            return self.default
        if self.choices:
            if str(value).lower() in self.choices:
                return str(value).lower()
            expected = " or ".join(self.choices)
        elif bool in self.types:
            if value in (True, False):
                return bool(value)
            expected = "True or False"
        elif int in self.types:
            if isinstance(value, Integral) and self.minimum <= int(value) <= MAX_WHOLE_NUMBER:
                return int(value)
            expected = f"a whole number from {self.minimum} to {MAX_WHOLE_NUMBER}"
        elif float in self.types:
            if isinstance(value, Real):
                return float(value)
            if tuple in self.types and _is_list(value) and all(isinstance(part, Real) for part in value):
                return tuple(map(float, value))
            expected = "one or more numbers" if tuple in self.types else "a number"
        elif Mapping in self.types:
            if isinstance(value, Mapping):
                return dict(value)
            expected = "a dict"
        elif tuple in self.types:
            parts = str(value).split(",") if isinstance(value, str | Real) else value
            if _is_list(parts):
                return tuple(text for part in parts if (text := str(part).strip()))
            expected = "a list"
        elif isinstance(value, str | os.PathLike | Integral):
            return os.fspath(value) if isinstance(value, os.PathLike) else str(value)
        elif _is_list(value):  # Such as the label values [1, 4].
            return ",".join(map(str, value))
        else:
            expected = "text"
        raise InputError(f"`{self.name}` must be {expected}, not {value!r}.")


def _is_list(value: Any) -> bool:
    return isinstance(value, Iterable) and not isinstance(value, str | Mapping) and getattr(value, "ndim", 1) == 1


def option(default: Any, label: str, help: str, **details: Any) -> Any:
    """Declare a field of an options class. `details` are `flag`, `metavar` and `minimum` of its `Setting`."""
    return field(default=default, metadata={"label": label, "help": help, **details})


Part = TypeVar("Part", bound="Options")


@dataclass(frozen=True, kw_only=True)
class Options:
    """A group of settings, which the command, the console, the forms and the worker all take."""

    def __post_init__(self) -> None:
        for setting in settings_of(type(self)):
            object.__setattr__(self, setting.name, setting.checked(getattr(self, setting.name)))

    @classmethod
    def from_keywords(cls, keywords: Mapping[str, Any]) -> Self:
        """Make the options from a user's keywords, refusing those that are unknown."""
        known = {setting.name: setting for setting in settings_of(cls)}
        for name in keywords.keys() - known.keys():
            by_flag = [key for key, setting in known.items() if setting.flag == f"--{name.replace('_', '-')}"]
            near = by_flag or difflib.get_close_matches(name, known, n=1)
            advice = f"Did you mean {near[0]!r}?" if near else f"The options are {listed(known, len(known))}."
            raise InputError(f"There is no option {name!r}. {advice}")
        return cls(**keywords)

    def part(self, group: type[Part]) -> Part:
        """The settings of one of the groups that this class inherits."""
        return group(**{setting.name: getattr(self, setting.name) for setting in settings_of(group)})

    def given(self) -> dict[str, Any]:
        """The settings that differ from their defaults."""
        values = {setting: getattr(self, setting.name) for setting in settings_of(type(self))}
        return {setting.name: value for setting, value in values.items() if value != setting.default}


def settings_of(options: type[Options]) -> tuple[Setting, ...]:
    """The settings of an options class: its own first, then those of its bases in the order that it names them."""
    return _settings(typing.cast(Any, options))


@cache
def _settings(options: Any) -> tuple[Setting, ...]:
    annotations = typing.get_type_hints(options)
    declared = {one.name: one for one in fields(options)}
    names = dict.fromkeys(name for base in options.__mro__ for name in getattr(base, "__annotations__", ()))
    return tuple(
        Setting(
            name=name,
            annotation=annotations[name],
            default=declared[name].default,
            **{"flag": f"--{name.replace('_', '-')}", **declared[name].metadata},
        )
        for name in names
    )


Function = TypeVar("Function", bound=Callable[..., Any])


def takes(options: type[Options]) -> Callable[[Function], Function]:
    """Show a function's `**options` as the keywords of an options class, in its signature and its docstring.

    The docstring has a line "**options" among its parameters, which gives way to the settings' own descriptions.
    """

    def describe(function: Function) -> Function:
        signature = inspect.signature(function)
        own = [one for one in signature.parameters.values() if one.kind is not one.VAR_KEYWORD]
        settings = [setting for setting in settings_of(options) if setting.name not in signature.parameters]
        keywords = [
            inspect.Parameter(s.name, inspect.Parameter.KEYWORD_ONLY, default=s.default, annotation=s.annotation)
            for s in settings
        ]
        function.__signature__ = signature.replace(parameters=own + keywords)  # type: ignore[attr-defined]
        described = "\n".join(f"{s.name}\n{textwrap.indent(textwrap.fill(s.help, 100), '    ')}" for s in settings)
        function.__doc__ = (inspect.getdoc(function) or "").replace("**options", described)
        return function

    return describe


def spell_settings(message: str, spellings: Mapping[str, str]) -> str:
    """Replace each `keyword` in a message with the front end's own name for that setting."""
    return re.sub(r"`(\w+)`", lambda match: spellings.get(match[1], match[0]), message)
