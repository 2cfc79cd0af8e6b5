"""A year of sun, and the sky."""

from __future__ import annotations

import math
from ctypes import Structure, byref, c_bool, c_double, c_size_t, c_uint32, c_void_p
from dataclasses import dataclass
from typing import Any, Iterable, Sequence

import numpy as np
from numpy.typing import ArrayLike

from . import _c
from ._areas import (AREA_DOUBLES, SIDE_DOUBLES, AreaArrays, ByOccluder, LentAreas, SceneAreas,
                     area_arrays, copied, copied_starts, one_row, some_rows)
from ._arrays import Doubles, doubles, numbers, packed
from ._progress import Report, reporting
from ._queries import _Query, points_and_normals
from ._scene import Frame, OccluderId, Scene, frame_of, packed_ids
from ._values import ALL_LAYERS, InstructionSet


# These three are named as in C, less the prefix.

class suns(Structure):
    _fields_ = [
        ("size", c_size_t), ("directions", c_void_p), ("weights", c_void_p), ("count", c_size_t),
        ("layers", c_uint32), ("angular_radius", c_double), ("moved", c_void_p),
        ("moved_count", c_size_t), ("poses", c_void_p), ("motions", c_void_p)]


class sum_config(Structure):
    _fields_ = [("size", c_size_t), ("lit_areas", c_bool), ("tolerance", c_double)]


class sky(Structure):
    _fields_ = [("size", c_size_t), ("axis", c_double * 3), ("half_angle", c_double),
                ("layers", c_uint32), ("tolerance", c_double)]


class _LentViews(Structure):
    """An sv_sky_views."""

    _fields_ = [("size", c_size_t), ("occluder_count", c_size_t), ("totals", c_void_p),
                ("starts", c_void_p), ("triangles", c_void_p)]


@dataclass(frozen=True, eq=False)
class Suns:
    """Directional lights that shine one at a time, such as the hours of a year."""

    directions: ArrayLike
    """(N, 3), toward each sun. Leave out those under the horizon, or give them no weight."""
    weights: ArrayLike | None = None
    """(N,): what each counts for in a sum, such as its irradiance times its duration."""
    angular_radius: float = 0.0
    layers: int = ALL_LAYERS
    moved: Sequence[OccluderId] = ()
    """The K occluders that move from sun to sun. Give one of the next two with them."""
    poses: ArrayLike | None = None
    """(N, K, 4, 4): the pose of each, under each sun."""
    motions: ArrayLike | None = None
    """(N, 4, 4): a transform that all share, in their own spaces. Each pose is `pose @ motion`."""


@dataclass(frozen=True, eq=False)
class Sky:
    """A cone of directions of even brightness: the sky, or a planet from orbit."""

    axis: ArrayLike
    """Toward its middle: up, for the sky."""
    half_angle: float = math.pi / 2
    """Radians from the axis to its rim, up to the hemisphere's pi / 2."""
    layers: int = ALL_LAYERS
    tolerance: float = 0.002
    """The error allowed in a view factor: 0.001 to 0.1. A larger one is quicker."""


@dataclass(frozen=True, eq=False)
class PointSums:
    """What many suns bring to points. The arrays have the points' shape."""

    visible: Doubles
    """The sum of each weight times the share of its sun that the point sees."""
    projected: Doubles
    """The same, times the cosine to the point's normal if it has one."""


@dataclass(frozen=True, eq=False)
class SkyView:
    """The cosine-weighted view factors from a surface's two sides, as means over its area."""

    area: float
    front: float
    back: float


@dataclass(frozen=True, eq=False)
class ViewArrays:
    """The fields of `SkyView`, each as an array."""

    area: Doubles
    front: Doubles
    back: Doubles


@dataclass(frozen=True, eq=False)
class OccluderViews:
    """The view from one occluder, and from each triangle that its mesh was given."""

    total: SkyView
    triangles: ViewArrays


@dataclass(frozen=True, eq=False)
class SkyViews(ByOccluder):
    """The views from many occluders. `views[occluder]` gives one's `OccluderViews`."""

    totals: ViewArrays
    """A row for each of `occluders`."""
    triangles: ViewArrays

    def __getitem__(self, occluder: OccluderId) -> OccluderViews:
        row, rows = self._find(occluder)
        return OccluderViews(one_row(SkyView, self.totals, row), some_rows(self.triangles, rows))


def _by_columns(name: str, matrices: ArrayLike, *shape: int) -> c_void_p:
    return _c.address(packed(numbers(name, matrices, *shape, 4, 4).swapaxes(-1, -2)))


class _CSuns:
    """An sv_suns, and the arrays that it points to."""

    def __init__(self, given: Suns) -> None:
        if not isinstance(given, Suns):
            raise TypeError(f"suns is of type {type(given).__name__}: "
                            "give a shadowvol.Suns(directions, weights)")
        directions = doubles("Suns.directions", given.directions, "N", 3)
        self.count = len(directions)
        moved = np.frombuffer(packed_ids(given.moved), np.uint32).reshape(-1, 3)
        self._arrays = {"directions": _c.address(directions), "moved": _c.address(moved)}
        if given.weights is not None:
            self._arrays["weights"] = _c.address(doubles("Suns.weights", given.weights, self.count))
        if given.poses is not None:
            self._arrays["poses"] = _by_columns("Suns.poses", given.poses, self.count, len(moved))
        if given.motions is not None:
            self._arrays["motions"] = _by_columns("Suns.motions", given.motions, self.count)
        self._as_parameter_ = _c.struct(suns, count=self.count, moved_count=len(moved),
                                        angular_radius=given.angular_radius, layers=given.layers,
                                        **self._arrays)


def _c_sky(given: Sky) -> Any:
    if not isinstance(given, Sky):
        raise TypeError(f"sky is of type {type(given).__name__}: give a shadowvol.Sky(axis)")
    return _c.struct(sky, **{**vars(given), "axis": doubles("Sky.axis", given.axis, 3)})


class _Measured:
    """A scene as it is now, and the occluders of it that a call is for."""

    def __init__(self, scene: Scene, occluders: Iterable[OccluderId] | None) -> None:
        self.frame = frame_of(scene)
        self.ids = self.frame.occluders.ids if occluders is None else tuple(occluders)
        if not self.ids and self.frame.occluders.ids:  # C would take that for all of them.
            raise ValueError("occluders is empty: give some, or None for all")
        self.arguments = (self.frame.occluders.packed if occluders is None
                          else packed_ids(self.ids), c_size_t(len(self.ids)))


class SunQuery(_Query):
    """Measures what many suns, or a whole sky, bring to surfaces and points.

    A call measures the `occluders` that it is given, or else all in the order that they were
    added. The others still cast. The scene's own lights play no part. Ctrl-C stops a call.
    """

    _name = "sun_query"

    def __init__(self, *, progress: Report | bool | None = None, max_threads: int = 0,
                 disc_tolerance: float | None = None, surface_reach: float | None = None,
                 instruction_set: InstructionSet = "automatic") -> None:
        """A long call shows its progress on a terminal or in a notebook.

        `progress` is True or False to show it always or never, or a function that takes the share
        that is done. What that raises ends the call. The rest are as for `PointQuery`.
        """
        if not (progress is None or isinstance(progress, bool) or callable(progress)):
            raise TypeError(f"progress is of type {type(progress).__name__}: "
                            "give a function, True or False")
        super().__init__(max_threads=max_threads, disc_tolerance=disc_tolerance,
                         surface_reach=surface_reach, instruction_set=instruction_set)
        self._progress = progress

    def table(self, scene: Scene, suns: Suns,
              occluders: Iterable[OccluderId] | None = None) -> AreaArrays:
        """Exact areas, with a row for each sun and a column for each occluder."""
        given, measured = _CSuns(suns), _Measured(scene, occluders)
        shape = (given.count, len(measured.ids))
        areas, sides = np.empty((*shape, AREA_DOUBLES)), np.empty((*shape, SIDE_DOUBLES))
        self._call("table", measured.frame, given, *measured.arguments, _c.address(areas),
                   _c.address(sides), c_size_t(math.prod(shape)))
        return area_arrays(AreaArrays, areas, sides)

    def sum(self, scene: Scene, suns: Suns, occluders: Iterable[OccluderId] | None = None, *,
            tolerance: float = 0.001, lit_areas: bool = False) -> SceneAreas:
        """The weighted sums of projected areas, for each occluder and triangle.

        Each occluder's are within `tolerance` of exact, as a share of them. Zero merges no suns.
        Lit areas take longer, and are NaN unless `lit_areas` is set. `area` is not summed.
        """
        given, measured, lent = _CSuns(suns), _Measured(scene, occluders), LentAreas()
        config = _c.struct(sum_config, tolerance=tolerance, lit_areas=lit_areas)
        with self._query.lock:
            self._call("sum", measured.frame, given, config, *measured.arguments, byref(lent),
                       _c.size_of(lent))
            return lent.copy(measured.ids)

    def sum_at(self, scene: Scene, suns: Suns, points: ArrayLike,
               normals: ArrayLike | None = None) -> PointSums:
        """The weighted sums of `PointQuery.shares` at (..., 3) `points`. No suns are merged."""
        places, sides = points_and_normals(points, normals)
        sums = np.empty((*places.shape[:-1], 2))
        self._call("sum_at", frame_of(scene), _CSuns(suns), _c.address(places), sides,
                   c_size_t(sums.size // 2), _c.address(sums))
        return PointSums(sums[..., 0], sums[..., 1])

    def sky(self, scene: Scene, sky: Sky,
            occluders: Iterable[OccluderId] | None = None) -> SkyViews:
        """How much of a sky each side of each triangle sees: 1 from a roof, 0.5 from a wall."""
        measured, lent = _Measured(scene, occluders), _LentViews()
        with self._query.lock:
            self._call("sky", measured.frame, _c_sky(sky), *measured.arguments, byref(lent),
                       _c.size_of(lent))
            starts = copied_starts(lent.starts, len(measured.ids))
            return SkyViews(measured.ids, starts,
                            ViewArrays(*copied(lent.totals, len(measured.ids), 3).T),
                            ViewArrays(*copied(lent.triangles, starts[-1], 3).T))

    def sky_at(self, scene: Scene, sky: Sky, points: ArrayLike, normals: ArrayLike) -> Doubles:
        """The same at (..., 3) `points`, with a normal for each point or one for all."""
        places, sides = points_and_normals(points, normals)
        views = np.empty(places.shape[:-1])
        self._call("sky_at", frame_of(scene), _c_sky(sky), _c.address(places), sides,
                   c_size_t(views.size), _c.address(views))
        return views

    def _call(self, name: str, frame: Frame, *arguments: object) -> None:
        with self._query.lock, reporting(self._query, self._progress):
            _c.call("sun_query_" + name, self._query.handle, frame.handle, *arguments)
