"""Turns what users pass into the packed arrays that C takes."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

Doubles = NDArray[np.float64]


def numbers(name: str, value: ArrayLike, *shape: int | str) -> NDArray[Any]:
    """Checks that `value` holds real numbers in a shape. "N" is any size, and "..." any axes."""
    array = np.asarray(value)
    if array.dtype.kind not in "fiu":
        raise TypeError(f"{name} has dtype {array.dtype}: give real numbers")
    if array.shape == (0,) and isinstance(shape[0], str):
        return array.reshape((0, *(int(size) for size in shape[1:])))
    if shape[0] == "...":
        fits = array.shape[1 - len(shape):] == shape[1:]
    else:
        fits = array.ndim == len(shape) and all(
            wanted in ("N", size) for wanted, size in zip(shape, array.shape))
    if not fits:
        wanted = ", ".join(map(str, shape))
        raise ValueError(f"{name} has shape {array.shape}: give one of ({wanted})")
    return array


def packed(array: NDArray[Any], dtype: DTypeLike = np.float64) -> NDArray[Any]:
    """The array itself if C can read it as `dtype`, or else a copy."""
    return np.require(array, dtype, ("C", "A"))


def doubles(name: str, value: ArrayLike, *shape: int | str) -> Doubles:
    return packed(numbers(name, value, *shape))


def positions(value: ArrayLike) -> NDArray[Any]:
    """Vertices as (N, 3), or triangles' corners as (N, 3, 3). Floats stay floats."""
    array = numbers("vertices", value, "...", 3).reshape(-1, 3)
    return packed(array, np.float32 if array.dtype == np.float32 else np.float64)


def attribute(name: str, value: ArrayLike, vertices: int, size: int) -> NDArray[np.float32]:
    """`size` numbers for each vertex, in either shape that `positions` takes."""
    array = numbers(name, value, "...", size).reshape(-1, size)
    if len(array) != vertices:
        raise ValueError(f"{name} holds {len(array)}: give one for each of the {vertices} vertices")
    return packed(array, np.float32)


def rgba(name: str, value: ArrayLike) -> NDArray[Any]:
    """Colours along the last axis, given an alpha of 1 if they have none."""
    array = np.asarray(value)
    if array.shape[-1:] == (3,):
        array = np.concatenate([array, np.ones_like(array[..., :1])], axis=-1)
    return numbers(name, array, "...", 4)


def texels(value: ArrayLike) -> NDArray[np.uint8]:
    array = np.asarray(value)
    if array.dtype != np.uint8:
        raise TypeError(f"texels has dtype {array.dtype}: give uint8, from 0 to 255")
    is_cube = array.ndim == 4 and array.shape[0] == 6 and array.shape[1] == array.shape[2]
    if not (array.ndim == 3 or is_cube) or array.shape[-1] not in (3, 4):
        raise ValueError(f"texels has shape {array.shape}: give (height, width, 3 or 4), or "
                         "(6, size, size, 3 or 4) for a cube")
    return packed(array, np.uint8)


def indices(value: ArrayLike) -> NDArray[Any]:
    array = numbers("triangles", value, "N", 3)
    if array.dtype.kind == "f":  # As np.loadtxt gives them.
        array = array.astype(np.float64)
        whole = (np.rint(array) == array) & (np.abs(array) < 2.0**32)
        if not whole.all():
            raise ValueError(f"triangles holds {array[~whole][0]}: give the numbers of vertices")
    return packed(array, np.uint64 if array.dtype.kind == "u" else np.int64)
