"""Lit areas, as Python holds them."""

from __future__ import annotations

import ctypes
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any, Callable, Sequence, TypeVar

import numpy as np
from numpy.typing import NDArray

from . import _c
from ._arrays import Doubles
from ._scene import OccluderId

AREA_DOUBLES = 9  # In an sv_lit_area.
SIDE_DOUBLES = 4  # In an sv_lit_sides.


@dataclass(frozen=True, eq=False)
class LitArea:
    """How much of a surface a light reaches, in the world's units and coordinates.

    The front is the side from which a triangle's corners run anticlockwise.
    """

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
    front_lit_area: float
    back_lit_area: float
    front_projected_area: float
    back_projected_area: float


@dataclass(frozen=True, eq=False)
class AreaArrays:
    """The fields of `LitArea`, each as an array. A centroid has a last axis of 3."""

    area: Doubles
    lit_area: Doubles
    projected_area: Doubles
    lit_centroid: Doubles
    projected_centroid: Doubles
    front_lit_area: Doubles
    back_lit_area: Doubles
    front_projected_area: Doubles
    back_projected_area: Doubles


class TriangleAreas(AreaArrays):
    """`AreaArrays` with a row for each triangle that a mesh was given."""


@dataclass(frozen=True, eq=False)
class OccluderAreas:
    """What light reaches of one occluder."""

    total: LitArea
    triangles: TriangleAreas


@dataclass(frozen=True, eq=False)
class ByOccluder:
    """Results for some occluders, and for each of their triangles in turn."""

    occluders: tuple[OccluderId, ...]
    starts: NDArray[np.intp]
    """Where each occluder's triangles start, and then where the last one's end."""

    @cached_property
    def _rows(self) -> dict[OccluderId, int]:
        return {occluder: row for row, occluder in enumerate(self.occluders)}

    def _find(self, occluder: OccluderId) -> tuple[int, slice]:
        if occluder not in self._rows:
            raise KeyError(f"{occluder!r} was not measured: give one of the result's occluders")
        row = self._rows[occluder]
        return row, slice(self.starts[row], self.starts[row + 1])


@dataclass(frozen=True, eq=False)
class SceneAreas(ByOccluder):
    """What light reaches of many occluders. `areas[occluder]` gives one's `OccluderAreas`."""

    totals: AreaArrays
    """A row for each of `occluders`."""
    triangles: TriangleAreas

    def __getitem__(self, occluder: OccluderId) -> OccluderAreas:
        row, rows = self._find(occluder)
        return OccluderAreas(one_row(LitArea, self.totals, row), some_rows(self.triangles, rows))


Record = TypeVar("Record")


def _columns(arrays: Any) -> list[Doubles]:
    return [getattr(arrays, field.name) for field in fields(arrays)]


def some_rows(arrays: Record, rows: slice | NDArray[np.intp]) -> Record:
    kind: Callable[..., Record] = type(arrays)
    return kind(*(column[rows] for column in _columns(arrays)))


def one_row(kind: type[Record], arrays: Any, row: int) -> Record:
    return kind(*(float(column[row]) if column.ndim == 1 else column[row]
                  for column in _columns(arrays)))


def area_arrays(kind: Callable[..., Record], areas: Doubles, sides: Doubles) -> Record:
    """Views of C's structs, which lie along the last axis."""
    return kind(*(areas[..., i] for i in range(3)), areas[..., 3:6], areas[..., 6:],
                *(sides[..., i] for i in range(SIDE_DOUBLES)))


def copied(address: int | None, rows: int, width: int) -> Doubles:
    """A copy of structs that the library has lent."""
    lent = _c.borrow(ctypes.c_void_p(address), rows * width, np.float64)
    return lent.reshape(rows, width).copy()


def copied_starts(address: int | None, occluders: int) -> NDArray[np.intp]:
    return _c.borrow(ctypes.c_void_p(address), occluders + 1, np.intp).copy()


class LentAreas(ctypes.Structure):
    """An sv_scene_areas."""

    _fields_ = [("size", ctypes.c_size_t), ("occluder_count", ctypes.c_size_t),
                *((name, ctypes.c_void_p) for name in
                  ("totals", "total_sides", "starts", "triangles", "triangle_sides"))]

    def copy(self, occluders: Sequence[OccluderId]) -> SceneAreas:
        """Of the first occluders, which these ids name."""
        count = len(occluders)
        starts = copied_starts(self.starts, count)
        return SceneAreas(
            tuple(occluders), starts,
            area_arrays(AreaArrays, copied(self.totals, count, AREA_DOUBLES),
                        copied(self.total_sides, count, SIDE_DOUBLES)),
            area_arrays(TriangleAreas, copied(self.triangles, starts[-1], AREA_DOUBLES),
                        copied(self.triangle_sides, starts[-1], SIDE_DOUBLES)))


class LentOccluderAreas(ctypes.Structure):
    """An sv_occluder_areas."""

    _fields_ = [("size", ctypes.c_size_t), ("total", ctypes.c_double * AREA_DOUBLES),
                ("total_sides", ctypes.c_double * SIDE_DOUBLES), ("count", ctypes.c_size_t),
                ("triangles", ctypes.c_void_p), ("triangle_sides", ctypes.c_void_p)]

    def copy(self) -> OccluderAreas:
        area, lit, projected, *centroids = self.total
        return OccluderAreas(
            LitArea(area, lit, projected, np.array(centroids[:3]), np.array(centroids[3:]),
                    *self.total_sides),
            area_arrays(TriangleAreas, copied(self.triangles, self.count, AREA_DOUBLES),
                        copied(self.triangle_sides, self.count, SIDE_DOUBLES)))


def reordered(areas: SceneAreas, rows: NDArray[np.intp]) -> SceneAreas:
    """With the numbers of occluder `rows[i]` in place i. The ids stay as they are."""
    counts = np.diff(areas.starts)[rows]
    starts = np.concatenate([[0], np.cumsum(counts)]).astype(np.intp)
    triangles = np.arange(starts[-1]) + np.repeat(areas.starts[rows] - starts[:-1], counts)
    return SceneAreas(areas.occluders, starts, some_rows(areas.totals, rows),
                      some_rows(areas.triangles, triangles))
