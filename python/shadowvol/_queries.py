"""Light as numbers: at points, and over areas."""

from __future__ import annotations

from ctypes import byref, c_size_t, c_void_p

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _c
from ._areas import LentAreas, LentOccluderAreas, OccluderAreas, SceneAreas, reordered
from ._arrays import Doubles, doubles, packed
from ._scene import LightId, OccluderId, Scene, c_id, frame_of
from ._values import InstructionSet


def points_and_normals(points: ArrayLike,
                       normals: ArrayLike | None) -> tuple[Doubles, c_void_p | None]:
    """The points, and the address of a normal for each."""
    places = doubles("points", points, "...", 3)
    if normals is None:
        return places, None
    given = doubles("normals", normals, "...", 3)
    if given.shape not in ((3,), places.shape):
        raise ValueError(f"normals has shape {given.shape}: give (3,) or {places.shape}")
    return places, _c.address(packed(np.broadcast_to(given, places.shape)))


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
        places, sides = points_and_normals(points, normals)
        result = np.empty(places.shape[:-1], np.float32)
        frame = frame_of(scene)
        with self._query.lock:
            _c.call("point_query_shares", self._query.handle, frame.handle, c_id(LightId, light),
                    _c.address(places), sides, c_size_t(result.size), _c.address(result))
        return result


class AreaQuery(_Query):
    """Measures lit areas exactly. Ask for one light's occluders together: they share work."""

    _name = "area_query"

    def measure(self, scene: Scene, light: LightId, occluder: OccluderId) -> OccluderAreas:
        """What `light` reaches of `occluder`, past itself and every other."""
        frame, lent = frame_of(scene), LentOccluderAreas()
        with self._query.lock:
            _c.call("area_query_measure_sides", self._query.handle, frame.handle,
                    c_id(LightId, light), c_id(OccluderId, occluder), byref(lent), _c.size_of(lent))
            return lent.copy()

    def measure_all(self, scene: Scene, light: LightId) -> SceneAreas:
        """The same for every occluder, in the order that they were added."""
        frame, lent = frame_of(scene), LentAreas()
        with self._query.lock:
            _c.call("area_query_measure_all", self._query.handle, frame.handle,
                    c_id(LightId, light), byref(lent), _c.size_of(lent))
            areas = lent.copy(frame.occluders.ids)
        # A removal moves the frame's last occluder into the gap.
        held = np.empty((len(areas.occluders), 3), np.uint32)
        _c.call("frame_occluder_ids", frame.handle, _c.address(held), c_size_t(len(held)))
        if held.tobytes() == frame.occluders.packed:
            return areas
        by_slot = np.argsort(held[:, 0])
        slots = np.frombuffer(frame.occluders.packed, np.uint32)[::3]
        return reordered(areas, by_slot[np.searchsorted(held[by_slot, 0], slots)])
