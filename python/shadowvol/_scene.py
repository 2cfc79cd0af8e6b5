"""The scene, and the ids of what it holds."""

from __future__ import annotations

import ctypes
import os
from ctypes import byref, c_size_t, c_uint32
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any, Callable, Iterable, TypeVar, cast

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _arrays, _c
from ._arrays import Doubles, doubles
from ._pickling import add_again, reduced
from ._values import ALL_LAYERS, DepthConvention, InstructionSet, Light, Material, Occluder, View


@dataclass(frozen=True)
class _Id:
    slot: int
    """A small number that no other living thing of its kind in the scene has."""
    generation: int
    service: int

    @cached_property
    def _bytes(self) -> bytes:
        return bytes(_c.Id(self.slot, self.generation, self.service))

    def __reduce__(self) -> tuple[Any, ...]:
        return reduced(type(self), self.slot, self.generation, self.service)


class MeshId(_Id):
    """Names a mesh."""


class OccluderId(_Id):
    """Names an occluder. `Sensor.occluders` holds its slot."""


class LightId(_Id):
    """Names a light. Its slot is its bit in `Sensor.mask`."""


class ViewId(_Id):
    """Names a view."""


class MaterialId(_Id):
    """Names a material."""


class TextureId(_Id):
    """Names a texture."""


Kind = TypeVar("Kind", bound=_Id)
# Each kind refers only to those before it.
_NOUNS = {TextureId: "texture", MaterialId: "material", MeshId: "mesh", OccluderId: "occluder",
          LightId: "light", ViewId: "view"}
_LIGHT_TRIPLES = ("axis", "colour", "specular", "ambient", "attenuation")


def c_id(kind: type[_Id], value: _Id) -> _c.Id:
    """Ids of different kinds have the same numbers, so only their types tell them apart."""
    if type(value) is not kind:
        raise TypeError(f"{_NOUNS[kind]} is of type {type(value).__name__}: "
                        f"give the {kind.__name__} that add_{_NOUNS[kind]}() returned")
    return _c.Id(value.slot, value.generation, value.service)


def _c_id_or_none(kind: type[_Id], value: _Id | None) -> _c.Id | None:
    return None if value is None else c_id(kind, value)


def _id_or_none(kind: type[Kind], c: _c.Id) -> Kind | None:
    return kind(c.slot, c.generation, c.service) if c.generation else None


def packed_ids(occluders: Iterable[OccluderId]) -> bytes:
    """As an array of sv_occluder_id."""
    ids = list(occluders)
    if set(map(type, ids)) != {OccluderId}:
        for each in ids:
            c_id(OccluderId, each)
    return b"".join([each._bytes for each in ids])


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


@dataclass(frozen=True, eq=False)
class _Mesh:
    """What a mesh was made from, for pickling. The library keeps only what it has repaired."""

    arguments: dict[str, Any]
    report: MeshReport
    deformation: tuple[NDArray[Any], NDArray[Any] | None] | None = None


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
                     in_depth_buffer=occluder.in_depth_buffer, front_only=occluder.front_only,
                     material=_c_id_or_none(MaterialId, occluder.material))


def _c_material(material: Material) -> object:
    _require(Material, material)
    colour = _arrays.rgba("Material.colour", material.colour)
    return _c.struct(_c.material, **{
        **vars(material), "colour": doubles("Material.colour", colour, 4),
        "texture": _c_id_or_none(TextureId, material.texture),
        "texture_matrix": doubles("Material.texture_matrix", material.texture_matrix, 4, 4)})


def c_light(light: Light) -> Any:
    _require(Light, light)
    arrays = {name: doubles("Light." + name, getattr(light, name), 3) for name in _LIGHT_TRIPLES}
    arrays["position"] = doubles("Light.position", light.position, 4)
    return _c.struct(_c.light, **{**vars(light), **arrays})


def c_view(view: View) -> Any:
    _require(View, view)
    return _c.struct(_c.view, pose=doubles("View.pose", view.pose, 4, 4), depth=view.depth,
                     projection=doubles("View.projection", view.projection, 4, 4),
                     layers=view.layers, ambient=doubles("View.ambient", view.ambient, 3),
                     sky_colour=doubles("View.sky_colour", view.sky_colour, 3),
                     sky=_c_id_or_none(TextureId, view.sky), sky_distance=view.sky_distance,
                     sky_matrix=doubles("View.sky_matrix", view.sky_matrix, 3, 3))


def _matrix(columns: ctypes.Array[ctypes.c_double], size: int = 4) -> Doubles:
    return np.array(columns[:]).reshape(size, size).T


class OccluderList:
    """A scene's occluders, in the order that they were added."""

    def __init__(self, ids: Iterable[OccluderId]) -> None:
        self.ids = tuple(ids)

    @cached_property
    def packed(self) -> bytes:
        return packed_ids(self.ids)


class Frame(_c.Object):
    """A snapshot of a scene. It lives while it is the newest, or while a call reads it."""

    def __init__(self, service: _c.Handle, lights: frozenset[LightId],
                 occluders: OccluderList) -> None:
        super().__init__("snapshot", "frame_release", service)
        self.lights = lights
        self.occluders = occluders


class Scene:
    """Meshes, their instances, lights and views. Sensors and queries see it as it is when called.

    A call that raises changes nothing. `max_threads` is 0 for one a core, and `budget_bytes` limits
    the memory for one step's copy of the scene, and its silhouettes.

    A scene can be pickled or copied. The copy is independent, and takes the original's ids.
    """

    ray_layers: int = ALL_LAYERS
    """The layers that stop rays, unless a call names its own."""

    def __init__(self, *, max_threads: int = 0, budget_bytes: int | None = None,
                 instruction_set: InstructionSet = "automatic") -> None:
        # Ids travel between processes, where a count would mistake one scene's for another's.
        self._start(int.from_bytes(os.urandom(4), "little") or 1, {
            "max_threads": max_threads, "budget_bytes": budget_bytes,
            "instruction_set": instruction_set})

    def _start(self, number: int, config: dict[str, Any]) -> None:
        self._service = _c.Object("python_service_create", "service_destroy",
                                  _c.struct(_c.service_config, **config), c_uint32(number))
        self._started = number, config
        self._newest: Frame | None = None
        self._posed: tuple[list[OccluderId], bytes] = ([], b"")
        # By kind: what it holds, in the order of addition, with what cannot be read back;
        self._held: dict[type, dict[Any, Any]] = {kind: {} for kind in _NOUNS}
        # and the last generation of each slot.
        self._generations: dict[type, dict[int, int]] = {kind: {} for kind in _NOUNS}
        self._listed: OccluderList | None = None

    def __reduce__(self) -> tuple[Any, ...]:
        added = {name: value for name, value in vars(self).items() if name not in _OWN_FIELDS}
        return (*self._reduced_as(type(self)), added)

    def _reduced_as(self, kind: type[Scene]) -> tuple[Any, ...]:
        readers: dict[type, Callable[[Any], object]] = {
            MaterialId: self.material, OccluderId: self.occluder, LightId: self.light,
            ViewId: self.view}
        with self._service.lock:
            contents = {of: {each: readers.get(of, held.get)(each) for each in held}
                        for of, held in self._held.items()}
            generations = {of: dict(slots) for of, slots in self._generations.items()}
        return reduced(_rebuilt, kind, self._started, contents, generations)

    def add_mesh(self, vertices: ArrayLike, triangles: ArrayLike | None = None, *,
                 weld: bool = True, weld_distance: float = 0.0, normals: ArrayLike | None = None,
                 texcoords: ArrayLike | None = None, colours: ArrayLike | None = None) -> MeshId:
        """Adds any triangle soup, for occluders to share.

        `vertices` is (N, 3), and `triangles` (M, 3) numbers of vertices. Without them, every three
        vertices are a triangle. Vertices within `weld_distance` become one: turn `weld` off if
        they will move apart in `deform`.

        `normals` (N, 3), `texcoords` (N, 2) and linear `colours` (N, 3 or 4) are for
        `Sensor.colour`. Welding keeps them apart.
        """
        points = _arrays.positions(vertices)
        arrays = {"positions": _c.address(points), "vertex_count": len(points),
                  "position_type": _c.TYPES.index(points.dtype.name)}
        corners = None if triangles is None else _arrays.indices(triangles)
        if corners is not None:
            arrays.update(indices=_c.address(corners), index_count=corners.size,
                          index_type=_c.TYPES.index(corners.dtype.name))
        colours = None if colours is None else _arrays.rgba("colours", colours)
        attributes = {name: _arrays.attribute(name, values, len(points), size).copy()
                      for name, values, size in [("normals", normals, 3),
                                                 ("texcoords", texcoords, 2),
                                                 ("colours", colours, 4)] if values is not None}
        arrays.update({name: _c.address(values) for name, values in attributes.items()})
        source = _c.struct(_c.mesh_source, weld=weld, weld_distance=weld_distance, **arrays)
        edge_set = _c.Object("edge_set_build", "edge_set_destroy", source)
        report = (c_size_t * (1 + len(fields(MeshReport))))()
        _c.call("edge_set_report", edge_set.handle, report, _c.size_of(report))
        arguments = {"vertices": points.copy(), "weld": weld, "weld_distance": weld_distance,
                     "triangles": None if corners is None else corners.astype(np.uint32),
                     **attributes}
        return self._add(MeshId, edge_set.handle, _Mesh(arguments, MeshReport(*report[1:])))

    def report(self, mesh: MeshId) -> MeshReport:
        """What was found in a mesh when it was added."""
        if mesh not in self._held[MeshId]:
            raise ValueError(f"mesh is {mesh}: give one that this scene holds")
        return cast(_Mesh, self._held[MeshId][mesh]).report

    def deform(self, mesh: MeshId, vertices: ArrayLike, normals: ArrayLike | None = None) -> None:
        """Moves a mesh's vertices, which match those of `add_mesh` in number and order.

        A mesh that was added with `normals` is shaded flat unless it gets new ones.
        """
        points = _arrays.positions(vertices).copy()
        given = (None if normals is None
                 else _arrays.attribute("normals", normals, len(points), 3).copy())
        with self._service.lock:
            self._edit("deform_with_normals", c_id(MeshId, mesh), _c.address(points),
                       c_size_t(len(points)), c_size_t(0), _c.TYPES.index(points.dtype.name),
                       None if given is None else _c.address(given))
            meshes = self._held[MeshId]
            meshes[mesh] = replace(meshes[mesh], deformation=(points, given))

    def add_texture(self, texels: ArrayLike, *, srgb: bool = False) -> TextureId:
        """Adds a uint8 image of (height, width, 3 or 4), whose first texel is at (0, 0).

        Six square ones are a cube: +X, -X, +Y, -Y, +Z and -Z, as in OpenGL. `srgb` says that its
        colours must be made linear.
        """
        array = _arrays.texels(texels)
        height, width, channels = array.shape[-3:]
        return self._add(TextureId, _c.struct(
            _c.texture, width=width, height=height, channels=channels, cube=array.ndim == 4,
            srgb=srgb, texels=_c.address(array), byte_count=array.size), (array.copy(), srgb))

    def add_material(self, material: Material) -> MaterialId:
        """Adds a material for occluders to share."""
        return self._add(MaterialId, _c_material(material))

    def material(self, material: MaterialId) -> Material:
        """Reads a material back."""
        c = self._get(MaterialId, material, _c.material())
        return Material(np.array(c.colour[:]), c.emission, c.specular, c.shininess,
                        _id_or_none(TextureId, c.texture), _matrix(c.texture_matrix))

    def set_material(self, material: MaterialId, value: Material) -> None:
        """Replaces all of a material's fields."""
        self._edit("set_material", c_id(MaterialId, material), _c_material(value))

    def add_occluder(self, mesh: MeshId, pose: ArrayLike | None = None, *,
                     layers: int = ALL_LAYERS, in_depth_buffer: bool = True,
                     material: MaterialId | None = None, front_only: bool = False) -> OccluderId:
        """Adds an instance of a mesh, at a (4, 4) `pose` that may scale, shear and mirror.

        It casts for the lights and views whose `layers` share a bit with its own. One that is not
        `in_depth_buffer` casts shadows but is not seen. One that is `front_only` is seen only from
        where its triangles run anticlockwise, though both sides cast.
        """
        occluder = Occluder(mesh, np.eye(4) if pose is None else pose, layers, in_depth_buffer,
                            material, front_only)
        return self._add(OccluderId, _c_occluder(occluder))

    def occluder(self, occluder: OccluderId) -> Occluder:
        """Reads an occluder back."""
        c = self._get(OccluderId, occluder, _c.occluder())
        mesh = MeshId(c.mesh.slot, c.mesh.generation, c.mesh.service)
        return Occluder(mesh, _matrix(c.pose), c.layers, c.in_depth_buffer,
                        _id_or_none(MaterialId, c.material), c.front_only)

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
            packed = packed_ids(ids)
            self._posed = ids, packed
        columns = _arrays.packed(_arrays.numbers("poses", poses, "N", 4, 4).transpose(0, 2, 1))
        if len(columns) != len(ids):
            raise ValueError(f"poses holds {len(columns)} but occluders holds {len(ids)}: "
                             "give one for each")
        self._edit("set_poses", packed, _c.address(columns), c_size_t(len(ids)))

    def add_light(self, light: Light) -> LightId:
        """Adds a light."""
        return self._add(LightId, c_light(light))

    def light(self, light: LightId) -> Light:
        """Reads a light back."""
        c = self._get(LightId, light, _c.light())
        return Light(np.array(c.position[:]), c.range, np.array(c.axis[:]), c.half_angle, c.radius,
                     c.angular_radius, c.layers, np.array(c.colour[:]), np.array(c.specular[:]),
                     np.array(c.ambient[:]), np.array(c.attenuation[:]), c.spot_exponent)

    def set_light(self, light: LightId, value: Light) -> None:
        """Replaces all of a light's fields."""
        self._edit("set_light", c_id(LightId, light), c_light(value))

    def add_view(self, view: View) -> ViewId:
        """Adds a camera for sensors to look through."""
        return self._add(ViewId, c_view(view))

    def view(self, view: ViewId) -> View:
        """Reads a view back."""
        c = self._get(ViewId, view, _c.view())
        depth = cast(DepthConvention, _c.CHOICES["depth"][c.depth])
        return View(_matrix(c.pose), _matrix(c.projection), depth, c.layers, np.array(c.ambient[:]),
                    np.array(c.sky_colour[:]), _id_or_none(TextureId, c.sky),
                    _matrix(c.sky_matrix, 3), c.sky_distance)

    def set_view(self, view: ViewId, value: View) -> None:
        """Replaces all of a view's fields."""
        self._edit("set_view", c_id(ViewId, view), c_view(value))

    def remove(self, thing: MeshId | OccluderId | LightId | ViewId | MaterialId | TextureId
               ) -> None:
        """Removes an occluder, a light or a view; or a mesh, material or texture that is unused."""
        kind = type(thing)
        if kind not in _NOUNS:
            raise TypeError(f"thing is of type {kind.__name__}: give an id that the scene returned")
        with self._service.lock:
            self._edit("remove_" + _NOUNS[kind], c_id(kind, thing))
            del self._held[kind][thing]
            if kind is OccluderId:
                self._listed = None

    def _edit(self, name: str, *arguments: object) -> None:
        with self._service.lock:
            self._newest = None
            _c.call(name, self._service.handle, *arguments)

    def _add(self, kind: type[Kind], value: object, source: object = None) -> Kind:
        c = _c.Id()
        with self._service.lock:
            self._edit("add_" + _NOUNS[kind], value, byref(c))
            added = kind(c.slot, c.generation, c.service)
            self._held[kind][added] = source
            self._generations[kind][added.slot] = added.generation
            if kind is OccluderId:
                self._listed = None
        return added

    def _get(self, kind: type[Kind], which: Kind, result: ctypes.Structure) -> Any:
        with self._service.lock:
            _c.call("get_" + _NOUNS[kind], self._service.handle, c_id(kind, which), byref(result),
                    _c.size_of(result))
        return result

    def _frame(self) -> Frame:
        """The scene as it is now."""
        with self._service.lock:
            if self._newest is None:
                self._listed = self._listed or OccluderList(self._held[OccluderId])
                self._newest = Frame(self._service.handle, frozenset(self._held[LightId]),
                                     self._listed)
            return self._newest


_OWN_FIELDS = {"_service", "_started", "_newest", "_posed", "_held", "_generations", "_listed"}


def _rebuilt(kind: type[Scene], started: tuple[int, dict[str, Any]],
             contents: dict[type, dict[Any, Any]],
             generations: dict[type, dict[int, int]]) -> Scene:
    """A scene that holds `contents` under the same ids."""
    scene = Scene.__new__(Scene)  # Plain until it is full: a subclass's methods are not ready.
    scene._start(*started)

    def add_mesh(mesh: _Mesh) -> MeshId:
        added = scene.add_mesh(**mesh.arguments)
        if mesh.deformation is not None:
            scene.deform(added, *mesh.deformation)
        return added

    # For each kind: how to add one, and how to add any.
    adders: dict[type, tuple[Callable[[Any], Any], Callable[[], Any]]] = {
        TextureId: (lambda source: scene.add_texture(source[0], srgb=source[1]),
                    lambda: scene.add_texture(np.zeros((1, 1, 3), np.uint8))),
        MaterialId: (scene.add_material, lambda: scene.add_material(Material())),
        MeshId: (add_mesh, lambda: scene.add_mesh(np.eye(3))),
        OccluderId: (lambda occluder: scene.add_occluder(**vars(occluder)),
                     lambda: scene.add_occluder(next(iter(scene._held[MeshId])))),
        LightId: (scene.add_light, lambda: scene.add_light(Light.point((0, 0, 0)))),
        ViewId: (scene.add_view, lambda: scene.add_view(View(np.eye(4), np.eye(4))))}
    stand_ins = [each for of in _NOUNS
                 for each in add_again(contents[of], generations[of], *adders[of], scene.remove)]
    for each in reversed(stand_ins):
        scene.remove(each)
    copy = kind.__new__(kind)
    vars(copy).update(vars(scene))
    return copy
