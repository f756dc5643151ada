"""Checks that the arrays of a stored model fit together, so that NumPy never broadcasts or wraps around a fault."""

import numpy as np

from brainrad.core.arrays import Array


def require(condition: object, what: str) -> None:
    """Raise ValueError, saying `what` is wrong, unless the condition holds."""
    if not condition:
        raise ValueError(what)


def require_numbers(array: Array, *shape: int | None) -> None:
    """Require finite numbers in this shape, where None is any length."""
    fits = array.ndim == len(shape) and all(n in (None, m) for n, m in zip(shape, array.shape, strict=True))
    require(fits, f"an array has the shape {array.shape} in place of {shape}")
    require(np.isfinite(array).all(), "an array holds NaN or infinity")


def require_positive(array: Array, *shape: int | None) -> None:
    """Require finite numbers above zero in this shape."""
    require_numbers(array, *shape)
    require((array > 0).all(), "a spread is not positive")


def require_indices(array: Array, count: int, *shape: int | None) -> None:
    """Require positions among `count` things."""
    require_numbers(array, *shape)
    require(array.dtype.kind in "iu" and ((array >= 0) & (array < count)).all(), "an index is out of bounds")
