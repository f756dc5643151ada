"""Read a PyRadiomics parameter file. Whatever it holds is either used or refused by name."""

import difflib
import json
import math
import warnings
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import fields
from functools import lru_cache
from pathlib import Path
from typing import Any, get_args

from brainrad.core.errors import InputError
from brainrad.core.files import PathLike
from brainrad.core.packages import explain_missing_packages
from brainrad.core.parameters import FeatureClass, ImageName, ImageType, Interpolator, Parameters
from brainrad.core.text import listed
from brainrad.features.engine.levels import MAX_LEVELS
from brainrad.features.engine.names import DEFAULT_FEATURES, OPTIONAL_FEATURES, REMOVED_FEATURES

# What a value must be, in words, and a function that returns it as it is stored, or None if it is no such thing.
Rule = tuple[str, Callable[[Any], Any]]


def _whole(low: int, high: int = 2**31) -> Rule:
    return f"a whole number from {low:,} to {high:,}", lambda v: v if type(v) is int and low <= v <= high else None


def _number(words: str, fits: Callable[[float], bool]) -> Rule:
    def read(value: Any) -> float | None:
        with suppress(ValueError):
            # PyYAML takes 1e-4 for text.
            value = float(value) if isinstance(value, str) else value
        return value if type(value) in (int, float) and math.isfinite(value) and fits(value) else None

    return words, read


def _list(rule: Rule, words: str = "one or more", lengths: range = range(1, 33)) -> Rule:
    def read(value: Any) -> tuple[Any, ...] | None:
        items = tuple(map(rule[1], value)) if isinstance(value, list) else ()
        return items if len(items) in lengths and None not in items else None

    return f"a list of {words} values, each {rule[0]}", read


def _one_of(*choices: str) -> Rule:
    return f"one of {', '.join(choices)}", lambda value: value if value in choices else None


def _interpolator(value: Any) -> str | None:
    names = get_args(Interpolator)
    return names[value - 1] if type(value) is int and 1 <= value <= len(names) else _one_of(*names)[1](value)


_FLAG: Rule = ("true or false", lambda value: value if isinstance(value, bool) else None)
_POSITIVE = _number("a number above 0", lambda value: value > 0)
_SETTINGS: dict[str, Rule] = {
    "minimumROIDimensions": _whole(1, 3),
    "minimumROISize": _whole(1),
    "label": _whole(1),
    "label_channel": _whole(0),
    "binWidth": _POSITIVE,
    "binCount": _whole(2, MAX_LEVELS),
    "normalize": _FLAG,
    "normalizeScale": _POSITIVE,
    "removeOutliers": _POSITIVE,
    "resampledPixelSpacing": _list(_number("0 or more", lambda value: value >= 0), "three", range(3, 4)),
    "interpolator": (_one_of(*get_args(Interpolator))[0], _interpolator),
    "padDistance": _whole(0),
    "preCrop": _FLAG,
    "distances": _list(_whole(1, 10)),
    "force2D": _FLAG,
    "force2Ddimension": _whole(0, 2),
    "resegmentRange": _list(_number("a number", math.isfinite), "one or two", range(1, 3)),
    "resegmentMode": _one_of("absolute", "relative", "sigma"),
    "resegmentShape": _FLAG,
    "sigma": _list(_number("a number above 0 and up to 100", lambda value: 0 < value <= 100)),
    "wavelet": ("a wavelet's name", lambda value: value if isinstance(value, str) else None),
    "start_level": _whole(0, 8),
    "level": _whole(1, 8),
    "gradientUseSpacing": _FLAG,
    "lbp2DRadius": _number("a number above 0 and up to 50", lambda value: 0 < value <= 50),
    "lbp2DSamples": _whole(1, 31),
    "lbp2DMethod": _one_of("default", "ror", "uniform", "var"),
    "voxelArrayShift": _whole(-(2**31)),
    "symmetricalGLCM": _FLAG,
    "weightingNorm": _one_of("euclidean", "manhattan", "infinity", "no_weighting"),
    "gldm_a": _whole(0),
    # These change no feature. A mask is always mapped onto the image's grid, and only features are returned.
    "correctMask": _FLAG,
    "geometryTolerance": _POSITIVE,
    "additionalInfo": _FLAG,
}
_NOT_SUPPORTED = {
    "voxelSetting": "voxel-based maps",
    **dict.fromkeys(
        ("LBP3D", "lbp3DLevels", "lbp3DIcosphereRadius", "lbp3DIcosphereSubdivision"), "3D binary patterns"
    ),
}


def read_params(path: PathLike) -> str:
    """Return the text of a parameter file."""
    try:
        return Path(path).read_text(encoding="utf-8-sig")
    except (OSError, UnicodeDecodeError) as error:
        cause = getattr(error, "strerror", "it is not UTF-8 text")
        raise InputError(f"Cannot read the parameter file {path}: {cause}.") from error


def parse_parameters(text: str) -> Parameters:
    """Turn the text of a YAML or JSON parameter file into what the builtin engine computes."""
    with explain_missing_packages():
        document = _load(text)
        if not document:
            raise _refusal("is empty")
        sections = _mapping(document, "the top level", ("setting", "imageType", "featureClass"))
        common = _settings(sections.get("setting"), "setting")
        types = _mapping(sections.get("imageType"), "imageType", get_args(ImageName)) or {"Original": None}
        images = tuple(_image_type(name, common, _settings(own, name)) for name, own in types.items())
    if "interpolator" in common and common["interpolator"] is None:
        common["resampledPixelSpacing"] = None
    classes = _classes(sections.get("featureClass"), force_2d=bool(common.get("force2D")))
    return Parameters(images=images, classes=classes, **_as_fields(common, Parameters))


def _refusal(problem: str) -> InputError:
    return InputError(f"The parameter file {problem}.")


def _unique(pairs: Iterable[tuple[Any, Any]]) -> dict[Any, Any]:
    found = {}
    for key, value in pairs:
        if key in found:
            raise _refusal(f"has {key} twice in one section")
        found[key] = value
    return found


@lru_cache(maxsize=1)
def _load(text: str) -> Any:
    with suppress(json.JSONDecodeError):
        return json.loads(text, object_pairs_hook=_unique)
    import yaml

    class Loader(yaml.SafeLoader):
        def construct_mapping(self, node: Any, deep: bool = False) -> Any:
            _unique((str(key.value), None) for key, _ in node.value)
            return super().construct_mapping(node, deep)

    try:
        return yaml.load(text, Loader)
    except yaml.YAMLError as error:
        place = f" at line {mark.line + 1}" if (mark := getattr(error, "problem_mark", None)) else ""
        raise _refusal(f"is not YAML or JSON{place}: {getattr(error, 'problem', error)}") from error


def _check_names(names: Iterable[Any], where: str, known: Iterable[str]) -> None:
    known = list(known)
    for name in map(str, names):
        if name in _NOT_SUPPORTED:
            raise _refusal(f"has {name}, and {_NOT_SUPPORTED[name]} are not supported. Leave it out")
        if name not in known:
            spelled = {each.lower(): each for each in known}
            near = difflib.get_close_matches(name.lower(), spelled, n=1)
            advice = f"Write {spelled[near[0]]}, if that is meant" if near else f"It takes {listed(known, 40)}"
            raise _refusal(f"has {name} under {where}, which PyRadiomics does not know. {advice}")


def _mapping(value: Any, where: str, known: Iterable[str]) -> dict[str, Any]:
    if value is not None and not isinstance(value, dict):
        raise _refusal(f"needs names with their values under {where}, not {str(value)[:40]!r}")
    _check_names(value or (), where, known)
    return value or {}


def _settings(section: Any, where: str) -> dict[str, Any]:
    settings = {}
    for name, value in _mapping(section, where, _SETTINGS).items():
        words, read = _SETTINGS[name]
        settings[name] = None if value is None else read(value)
        if value is not None and settings[name] is None:
            raise _refusal(f"gives {name} as {str(value)[:40]}, and it must be {words}")
    return settings


def _as_fields(settings: dict[str, Any], cls: type) -> dict[str, Any]:
    """Keep the settings that are given and that `cls` has, under its names: binWidth is bin_width."""
    names = {field.name.replace("_", ""): field.name for field in fields(cls)}
    renamed = {names.get(name.replace("_", "").lower()): value for name, value in settings.items()}
    return {name: value for name, value in renamed.items() if name and value is not None}


def _image_type(name: Any, common: dict[str, Any], own: dict[str, Any]) -> ImageType:
    if misplaced := [setting for setting in own if not _as_fields({setting: True}, ImageType)]:
        raise _refusal(f"has {misplaced[0]} under {name}, where it has no effect. Move it under setting")
    given = _as_fields(common | own, ImageType)
    if "distances" in given:
        given["distances"] = tuple(sorted(set(given["distances"])))
    if name == "LoG" and "sigma" not in given:
        raise _refusal("has LoG without sigma. Give the widths in mm, as in sigma: [2.0, 3.0]")
    if name == "Wavelet" and given.get("wavelet", ImageType.wavelet) != ImageType.wavelet:
        import pywt

        if given["wavelet"] not in pywt.wavelist(kind="discrete"):
            raise _refusal(f"gives wavelet as {given['wavelet']}, and it must be one of PyWavelets', such as db2")
        wavelet = pywt.Wavelet(given["wavelet"])
        given |= {"low_pass": tuple(wavelet.dec_lo), "high_pass": tuple(wavelet.dec_hi)}
    return ImageType(name=name, **given)


def _classes(section: Any, *, force_2d: bool) -> tuple[FeatureClass, ...]:
    named = _mapping(section, "featureClass", DEFAULT_FEATURES)
    classes, left_out = [], []
    name: Any
    for name, features in (named or dict.fromkeys(DEFAULT_FEATURES)).items():
        if features is not None and not isinstance(features, list):
            raise _refusal(f"needs a list of features under {name}, or nothing for all of them")
        removed = REMOVED_FEATURES.get(name, ())
        _check_names(features or (), name, (*DEFAULT_FEATURES[name], *OPTIONAL_FEATURES.get(name, ()), *removed))
        kept = tuple(dict.fromkeys(feature for feature in features or () if feature not in removed))
        left_out += [f"{name} {feature}, which repeats another" for feature in features or () if feature in removed]
        if name == "shape2D" and not force_2d:
            if named:
                left_out.append("shape2D, which needs force2D")
        elif kept or not features:
            classes.append(FeatureClass(name, kept))
    if not classes:
        raise _refusal(f"gives no features: it has only {'; '.join(left_out)}")
    if left_out:
        warnings.warn(f"As in PyRadiomics, the parameter file gives no values for {'; '.join(left_out)}.", stacklevel=2)
    return tuple(classes)
