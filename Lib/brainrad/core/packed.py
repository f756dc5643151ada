"""Arrays as bytes or text. Reading one takes no memory on the word of its header."""

import base64
import io
import math
import zlib
from tokenize import TokenError

import numpy as np

from brainrad.core.arrays import Array

MAX_ARRAY_MB = 64


def array_to_bytes(array: Array) -> bytes:
    """Write an array in NumPy's .npy format."""
    stream = io.BytesIO()
    np.save(stream, array, allow_pickle=False)
    return stream.getvalue()


def array_from_bytes(content: bytes) -> Array:
    """Read a .npy array of plain numbers. Raises ValueError where it is damaged."""
    stream = io.BytesIO(content)
    if np.lib.format.read_magic(stream) != (1, 0):
        raise ValueError("an array has an unknown version")
    try:
        shape, fortran_order, dtype = np.lib.format.read_array_header_1_0(stream)
    except (TokenError, SyntaxError, TypeError) as error:  # NumPy reads the header as Python.
        raise ValueError("an array has a broken header") from error
    if dtype.kind not in "biuf":
        raise ValueError("an array is not of plain numbers")
    if math.prod(shape) * dtype.itemsize != len(content) - stream.tell():
        raise ValueError("an array has the wrong length")
    return np.frombuffer(content, dtype, offset=stream.tell()).reshape(shape, order="F" if fortran_order else "C")


def pack(array: Array) -> str:
    """Write an array as text. As lists of numbers, a cohort's thumbnails would take hundreds of megabytes."""
    return base64.b64encode(zlib.compress(array_to_bytes(array), 1)).decode()


def unpack(text: str) -> Array:
    """Read the array that `pack` wrote. Raises ValueError where it is damaged."""
    inflater = zlib.decompressobj()
    try:
        content = inflater.decompress(base64.b64decode(text), MAX_ARRAY_MB << 20)
    except zlib.error as error:
        raise ValueError(f"an array cannot be unpacked: {error}") from error
    if not inflater.eof:
        raise ValueError(f"an array is cut off, or is larger than {MAX_ARRAY_MB} MB")
    return array_from_bytes(content)
