"""The scene, and the ids of what it holds."""

from __future__ import annotations

import ctypes
from ctypes import byref, c_size_t
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any, Iterable, NoReturn, TypeVar, cast

import numpy as np
from numpy.typing import ArrayLike

from . import _arrays, _c
from ._arrays import Doubles, doubles
from ._values import ALL_LAYERS, DepthConvention, InstructionSet, Light, Occluder, View


@dataclass(frozen=True)
class _Id:
    slot: int
    """A small number that no other living thing of its kind in the scene has."""
    generation: int
    service: int

    @cached_property
    def _bytes(self) -> bytes:
        return bytes(_c.Id(self.slot, self.generation, self.service))


class MeshId(_Id):
    """Names a mesh."""


class OccluderId(_Id):
    """Names an occluder. `Sensor.occluders` holds its slot."""


class LightId(_Id):
    """Names a light. Its slot is its bit in `Sensor.mask`."""


class ViewId(_Id):
    """Names a view."""


Kind = TypeVar("Kind", bound=_Id)
_NOUNS = {MeshId: "mesh", OccluderId: "occluder", LightId: "light", ViewId: "view"}


def c_id(kind: type[_Id], value: _Id) -> _c.Id:
    """Ids of different kinds have the same numbers, so only their types tell them apart."""
    if type(value) is not kind:
        raise TypeError(f"{_NOUNS[kind]} is of type {type(value).__name__}: "
                        f"give the {kind.__name__} that add_{_NOUNS[kind]}() returned")
    return _c.Id(value.slot, value.generation, value.service)


@dataclass(frozen=True)
class MeshReport:
    """Counts of what was found in a mesh, and repaired. No defect spoils a shadow."""

    welded_vertices: int
    degenerate_triangles: int
    duplicate_triangles: int
    flipped_triangles: int
    closed_parts: int
    open_parts: int
    border_edges: int
    non_manifold_edges: int


def _require(kind: type, value: object) -> None:
    if not isinstance(value, kind):
        raise TypeError(f"{kind.__name__.lower()} is of type {type(value).__name__}: "
                        f"give a shadowvol.{kind.__name__}")


def frame_of(scene: Scene) -> Frame:
    """The scene as it is now."""
    _require(Scene, scene)
    return scene._frame()


def _c_occluder(occluder: Occluder) -> object:
    _require(Occluder, occluder)
    return _c.struct(_c.occluder, mesh=c_id(MeshId, occluder.mesh), layers=occluder.layers,
                     pose=doubles("pose", occluder.pose, 4, 4),
                     in_depth_buffer=occluder.in_depth_buffer)


def _c_light(light: Light) -> object:
    _require(Light, light)
    arrays = {"position": doubles("Light.position", light.position, 4),
              "axis": doubles("Light.axis", light.axis, 3)}
    return _c.struct(_c.light, **{**vars(light), **arrays})


def _c_view(view: View) -> object:
    _require(View, view)
    return _c.struct(_c.view, pose=doubles("View.pose", view.pose, 4, 4), depth=view.depth,
                     projection=doubles("View.projection", view.projection, 4, 4),
                     layers=view.layers)


def _matrix(columns: ctypes.Array[ctypes.c_double]) -> Doubles:
    return np.array(columns[:]).reshape(4, 4).T


class Frame(_c.Object):
    """A snapshot of a scene. It lives while it is the newest, or while a call reads it."""

    def __init__(self, service: _c.Handle, lights: frozenset[LightId]) -> None:
        super().__init__("snapshot", "frame_release", service)
        self.lights = lights


class Scene:
    """Meshes, their instances, lights and views. Sensors and queries see it as it is when called.

    A call that raises changes nothing. `max_threads` is 0 for one a core, and `budget_bytes` limits
    the memory for one step's copy of the scene, and its silhouettes.
    """

    def __init__(self, *, max_threads: int = 0, budget_bytes: int | None = None,
                 instruction_set: InstructionSet = "automatic") -> None:
        config = _c.struct(_c.service_config, max_threads=max_threads, budget_bytes=budget_bytes,
                           instruction_set=instruction_set)
        self._service = _c.Object("service_create", "service_destroy", config)
        self._newest: Frame | None = None
        self._lights: set[LightId] = set()
        self._posed: tuple[list[OccluderId], bytes] = ([], b"")
        self._reports: dict[MeshId, MeshReport] = {}

    def __reduce__(self) -> NoReturn:
        self._service.__reduce__()  # A shallow copy would share the scene but not see its edits.

    def add_mesh(self, vertices: ArrayLike, triangles: ArrayLike | None = None, *,
                 weld: bool = True, weld_distance: float = 0.0) -> MeshId:
        """Adds any triangle soup, for occluders to share.

        `vertices` is (N, 3), and `triangles` (M, 3) numbers of vertices. Without them, every three
        vertices are a triangle. Vertices within `weld_distance` become one: turn `weld` off if
        they will move apart in `deform`.
        """
        points = _arrays.positions(vertices)
        arrays = {"positions": _c.address(points), "vertex_count": len(points),
                  "position_type": _c.TYPES.index(points.dtype.name)}
        if triangles is not None:
            corners = _arrays.indices(triangles)
            arrays.update(indices=_c.address(corners), index_count=corners.size,
                          index_type=_c.TYPES.index(corners.dtype.name))
        source = _c.struct(_c.mesh_source, weld=weld, weld_distance=weld_distance, **arrays)
        edge_set = _c.Object("edge_set_build", "edge_set_destroy", source)
        report = (c_size_t * (1 + len(fields(MeshReport))))()
        _c.call("edge_set_report", edge_set.handle, report, _c.size_of(report))
        mesh = self._add(MeshId, edge_set.handle)
        self._reports[mesh] = MeshReport(*report[1:])
        return mesh

    def report(self, mesh: MeshId) -> MeshReport:
        """What was found in a mesh when it was added."""
        if mesh not in self._reports:
            raise ValueError(f"mesh is {mesh}: give one that this scene holds")
        return self._reports[mesh]

    def deform(self, mesh: MeshId, vertices: ArrayLike) -> None:
        """Moves a mesh's vertices, which match those of `add_mesh` in number and order."""
        points = _arrays.positions(vertices)
        self._edit("deform", c_id(MeshId, mesh), _c.address(points), c_size_t(len(points)),
                   c_size_t(0), _c.TYPES.index(points.dtype.name))

    def add_occluder(self, mesh: MeshId, pose: ArrayLike | None = None, *,
                     layers: int = ALL_LAYERS, in_depth_buffer: bool = True) -> OccluderId:
        """Adds an instance of a mesh, at a (4, 4) `pose` that may scale, shear and mirror.

        It casts for the lights and views whose `layers` share a bit with its own. One that is not
        `in_depth_buffer` casts shadows but is not seen.
        """
        occluder = Occluder(mesh, np.eye(4) if pose is None else pose, layers, in_depth_buffer)
        return self._add(OccluderId, _c_occluder(occluder))

    def occluder(self, occluder: OccluderId) -> Occluder:
        """Reads an occluder back."""
        c = self._get(OccluderId, occluder, _c.occluder())
        mesh = MeshId(c.mesh.slot, c.mesh.generation, c.mesh.service)
        return Occluder(mesh, _matrix(c.pose), c.layers, c.in_depth_buffer)

    def set_occluder(self, occluder: OccluderId, value: Occluder) -> None:
        """Replaces all of an occluder's fields."""
        self._edit("set_occluder", c_id(OccluderId, occluder), _c_occluder(value))

    def set_pose(self, occluder: OccluderId, pose: ArrayLike) -> None:
        """Moves an occluder."""
        self.set_poses([occluder], doubles("pose", pose, 4, 4)[np.newaxis])

    def set_poses(self, occluders: Iterable[OccluderId], poses: ArrayLike) -> None:
        """Moves N occluders to (N, 4, 4) poses: all of them, or on an error none."""
        ids = list(occluders)
        known, packed = self._posed
        if ids != known:  # A simulator moves the same ones at each step.
            if set(map(type, ids)) != {OccluderId}:
                for each in ids:
                    c_id(OccluderId, each)
            packed = b"".join([each._bytes for each in ids])
            self._posed = ids, packed
        columns = _arrays.packed(_arrays.numbers("poses", poses, "N", 4, 4).transpose(0, 2, 1))
        if len(columns) != len(ids):
            raise ValueError(f"poses holds {len(columns)} but occluders holds {len(ids)}: "
                             "give one for each")
        self._edit("set_poses", packed, _c.address(columns), c_size_t(len(ids)))

    def add_light(self, light: Light) -> LightId:
        """Adds a light."""
        with self._service.lock:
            added = self._add(LightId, _c_light(light))
            self._lights.add(added)
        return added

    def light(self, light: LightId) -> Light:
        """Reads a light back."""
        c = self._get(LightId, light, _c.light())
        return Light(np.array(c.position[:]), c.range, np.array(c.axis[:]), c.half_angle, c.radius,
                     c.angular_radius, c.layers)

    def set_light(self, light: LightId, value: Light) -> None:
        """Replaces all of a light's fields."""
        self._edit("set_light", c_id(LightId, light), _c_light(value))

    def add_view(self, view: View) -> ViewId:
        """Adds a camera for sensors to look through."""
        return self._add(ViewId, _c_view(view))

    def view(self, view: ViewId) -> View:
        """Reads a view back."""
        c = self._get(ViewId, view, _c.view())
        depth = cast(DepthConvention, _c.CHOICES["depth"][c.depth])
        return View(_matrix(c.pose), _matrix(c.projection), depth, c.layers)

    def set_view(self, view: ViewId, value: View) -> None:
        """Replaces all of a view's fields."""
        self._edit("set_view", c_id(ViewId, view), _c_view(value))

    def remove(self, thing: MeshId | OccluderId | LightId | ViewId) -> None:
        """Removes an occluder, a light, a view, or a mesh that no occluder uses."""
        kind = type(thing)
        if kind not in _NOUNS:
            raise TypeError(f"thing is of type {kind.__name__}: give an id that the scene returned")
        with self._service.lock:
            self._edit("remove_" + _NOUNS[kind], c_id(kind, thing))
            if isinstance(thing, LightId):
                self._lights.remove(thing)
            elif isinstance(thing, MeshId):
                del self._reports[thing]

    def _edit(self, name: str, *arguments: object) -> None:
        with self._service.lock:
            self._newest = None
            _c.call(name, self._service.handle, *arguments)

    def _add(self, kind: type[Kind], value: object) -> Kind:
        added = _c.Id()
        self._edit("add_" + _NOUNS[kind], value, byref(added))
        return kind(added.slot, added.generation, added.service)

    def _get(self, kind: type[Kind], which: Kind, result: ctypes.Structure) -> Any:
        with self._service.lock:
            _c.call("get_" + _NOUNS[kind], self._service.handle, c_id(kind, which), byref(result),
                    _c.size_of(result))
        return result

    def _frame(self) -> Frame:
        """The scene as it is now."""
        with self._service.lock:
            if self._newest is None:
                self._newest = Frame(self._service.handle, frozenset(self._lights))
            return self._newest
