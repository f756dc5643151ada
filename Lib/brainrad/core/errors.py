"""The one family of exceptions. Each message names the cause and, where there is one, the remedy."""

from collections.abc import Iterator
from contextlib import contextmanager


class BrainradError(Exception):
    """Something that the user can put right."""

    # The name under which `accept` overrules this refusal, where it may be overruled.
    check: str | None = None


class InputError(BrainradError):
    """An argument, setting or clinical value is wrong."""


class ImageError(BrainradError):
    """A volume cannot be read or is not what its role needs."""


class MaskError(BrainradError):
    """A mask cannot be read or does not give a usable region."""


class EmptyMaskError(MaskError):
    """Nothing at all is drawn in a mask's file."""


class AlignmentError(BrainradError):
    """A sequence cannot be registered to the one that the mask was drawn on."""


class TableError(BrainradError):
    """A table or cohort cannot be read or trained on."""


class ModelError(BrainradError):
    """A model file is damaged, or the model cannot take these inputs."""


class LimitError(BrainradError):
    """An input is past a stated size limit."""


class OutputError(BrainradError):
    """A result cannot be written. Earlier outputs are intact."""


class MissingPackageError(BrainradError):
    """The job needs a package that is not installed."""


@contextmanager
def explain_lack_of_memory() -> Iterator[None]:
    try:
        yield
    except (MemoryError, RuntimeError) as error:
        # SimpleITK says "Failed to allocate" or "bad_alloc".
        if isinstance(error, RuntimeError) and "alloc" not in str(error):
            raise
        raise LimitError(
            "There is not enough memory. Close other programs, or use fewer jobs or smaller inputs."
        ) from error
