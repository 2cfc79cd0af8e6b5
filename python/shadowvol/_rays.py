"""Rays: lidar, rangefinders, lenses and lines of sight."""

from __future__ import annotations

import math
import operator
from ctypes import c_double, c_size_t, c_uint32
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _c
from ._arrays import Doubles, doubles, packed
from ._queries import _Query
from ._scene import Scene, frame_of
from ._values import ALL_LAYERS

# An sv_ray_hit. With a sign, its slot and triangle can hold -1.
_HIT = np.dtype([("distance", "f8"), ("slot", "i4"), ("generation", "u4"), ("service", "u4"),
                 ("triangle", "i4"), ("barycentrics", "f4", 3), ("normal", "f4", 3)])


@dataclass(frozen=True, eq=False)
class RayHits:
    """The first surface along each ray. The arrays have the rays' shape."""

    distance: Doubles
    """In lengths of the direction, and infinite for a miss."""
    occluder: NDArray[np.int32]
    """The slot of its `OccluderId`, or -1 for a miss."""
    triangle: NDArray[np.int32]
    """The row of the mesh's triangles, or -1 for a miss."""
    barycentrics: NDArray[np.float32]
    """(..., 3): the weights of that triangle's corners."""
    normal: NDArray[np.float32]
    """(..., 3): of unit length, on the side from which those corners run anticlockwise."""


def _pair(first_name: str, first: ArrayLike, second_name: str,
          second: ArrayLike) -> tuple[Doubles, Doubles]:
    """Broadcasts two arrays of vectors together, but leaves a lone first one as it is."""
    a, b = doubles(first_name, first, "...", 3), doubles(second_name, second, "...", 3)
    try:
        wide_a, wide_b = np.broadcast_arrays(a, b)
    except ValueError:
        raise ValueError(f"{first_name} has shape {a.shape} and {second_name} has {b.shape}: "
                         "give one of each for every ray, or one for all") from None
    return a if a.size == 3 else packed(wide_a), packed(wide_b)


def _mask(scene: Scene, layers: int | None) -> c_uint32:
    layers = scene.ray_layers if layers is None else layers
    if not 0 <= operator.index(layers) <= ALL_LAYERS:
        raise ValueError(f"layers is {layers}: give a mask of 32 bits")
    return c_uint32(layers)


class RayQuery(_Query):
    """Casts watertight rays. A surface that a ray starts or ends on does not stop it."""

    _name = "ray_query"

    def cast(self, scene: Scene, origins: ArrayLike, directions: ArrayLike, *,
             min_distance: float = 0.0, max_distance: float = math.inf,
             layers: int | None = None) -> RayHits:
        """What each ray meets first. `origins` and `directions` are (..., 3), and broadcast.

        The range is in lengths of each direction. Only occluders on one of `layers` are hit,
        which by default are the scene's `ray_layers`.
        """
        starts, ways = _pair("origins", origins, "directions", directions)
        hits = np.empty(ways.shape[:-1], _HIT)
        frame = frame_of(scene)
        with self._query.lock:
            _c.call("ray_query_cast", self._query.handle, frame.handle, _c.address(starts),
                    c_size_t(starts.size // 3), _c.address(ways), c_size_t(hits.size),
                    c_double(min_distance), c_double(max_distance),
                    _mask(scene, layers), _c.address(hits))
        missed = hits["generation"] == 0
        return RayHits(hits["distance"], np.where(missed, np.int32(-1), hits["slot"]),
                       np.where(missed, np.int32(-1), hits["triangle"]), hits["barycentrics"],
                       hits["normal"])

    def blocked(self, scene: Scene, starts: ArrayLike, ends: ArrayLike, *,
                layers: int | None = None) -> NDArray[np.bool_]:
        """Whether an occluder lies between each start and end, which are (..., 3) and broadcast."""
        firsts, lasts = _pair("starts", starts, "ends", ends)
        result = np.empty(lasts.shape[:-1], np.bool_)
        frame = frame_of(scene)
        with self._query.lock:
            _c.call("ray_query_blocked", self._query.handle, frame.handle, _c.address(firsts),
                    c_size_t(firsts.size // 3), _c.address(lasts), c_size_t(result.size),
                    _mask(scene, layers), _c.address(result))
        return result
