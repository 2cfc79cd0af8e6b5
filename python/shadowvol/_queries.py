"""Light as numbers: at points, and over areas."""

from __future__ import annotations

from ctypes import byref, c_size_t, c_void_p
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _c
from ._arrays import Doubles, doubles, packed
from ._scene import LightId, OccluderId, Scene, c_id, frame_of
from ._values import InstructionSet

_AREA_DOUBLES = 9  # In an sv_lit_area.


class _Query:
    _name: str

    def __init__(self, *, max_threads: int = 0, disc_tolerance: float | None = None,
                 surface_reach: float | None = None,
                 instruction_set: InstructionSet = "automatic") -> None:
        """`disc_tolerance` is the error allowed in a point's share of a light that has a size.

        `surface_reach` is how far a point with a normal may be from the surface that it stands on.
        By default it is 0.005, or a hundredth of an occluder's size if that is less.
        """
        config = _c.struct(_c.query_config, max_threads=max_threads, disc_tolerance=disc_tolerance,
                           surface_reach=surface_reach, instruction_set=instruction_set)
        self._query = _c.Object(self._name + "_create", self._name + "_destroy", config)


class PointQuery(_Query):
    """Tells how much of a light reaches points. It keeps its set-up until the scene changes."""

    _name = "point_query"

    def shares(self, scene: Scene, light: LightId, points: ArrayLike,
               normals: ArrayLike | None = None) -> NDArray[np.float32]:
        """The share of `light`, from 0 to 1, that each of (..., 3) `points` sees.

        Give `normals` for points that lie on surfaces, so that none shadows itself: one for each
        point, or one for all.
        """
        places = doubles("points", points, "...", 3)
        sides = None
        if normals is not None:
            given = doubles("normals", normals, "...", 3)
            if given.shape not in ((3,), places.shape):
                raise ValueError(f"normals has shape {given.shape}: give (3,) or {places.shape}")
            sides = _c.address(packed(np.broadcast_to(given, places.shape)))
        result = np.empty(places.shape[:-1], np.float32)
        frame = frame_of(scene)
        with self._query.lock:
            _c.call("point_query_shares", self._query.handle, frame.handle, c_id(LightId, light),
                    _c.address(places), sides, c_size_t(result.size), _c.address(result))
        return result


@dataclass(frozen=True, eq=False)
class LitArea:
    """How much of a surface a light reaches, in the world's units and coordinates."""

    area: float
    """The whole surface. A sheet counts once."""
    lit_area: float
    """The part that is lit, from either side."""
    projected_area: float
    """That part as the light sees it. Times a sun's irradiance, it is the power received."""
    lit_centroid: Doubles
    """The centroid of `lit_area`, or zero if that is zero."""
    projected_centroid: Doubles
    """The centroid of `projected_area`. Absorbed sunlight pushes here."""


@dataclass(frozen=True, eq=False)
class TriangleAreas:
    """The fields of `LitArea`, with a row for each triangle that the mesh was given."""

    area: Doubles
    lit_area: Doubles
    projected_area: Doubles
    lit_centroid: Doubles
    projected_centroid: Doubles


@dataclass(frozen=True, eq=False)
class OccluderAreas:
    """What one light reaches of one occluder."""

    total: LitArea
    triangles: TriangleAreas


class AreaQuery(_Query):
    """Measures lit areas exactly. Ask for one light's occluders together: they share work."""

    _name = "area_query"

    def measure(self, scene: Scene, light: LightId, occluder: OccluderId) -> OccluderAreas:
        """What `light` reaches of `occluder`, past itself and every other."""
        total, first, count = np.empty(_AREA_DOUBLES), c_void_p(), c_size_t()
        frame = frame_of(scene)
        with self._query.lock:
            _c.call("area_query_measure", self._query.handle, frame.handle, c_id(LightId, light),
                    c_id(OccluderId, occluder), _c.address(total), byref(first), byref(count))
            numbers = _c.borrow(first, count.value * _AREA_DOUBLES, np.float64).copy()
        rows = numbers.reshape(-1, _AREA_DOUBLES)
        return OccluderAreas(
            LitArea(float(total[0]), float(total[1]), float(total[2]), total[3:6], total[6:]),
            TriangleAreas(rows[:, 0], rows[:, 1], rows[:, 2], rows[:, 3:6], rows[:, 6:]))
