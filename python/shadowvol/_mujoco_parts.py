"""Turns the geoms and lights that MuJoCo lists into a Scene's meshes, materials and lights."""

from __future__ import annotations

import math
import warnings
from typing import Any, Callable, Iterable, NamedTuple, Sequence, Tuple

import numpy as np
from numpy.typing import NDArray

from . import _mujoco_records as mj
from . import _mujoco_shapes as shapes
from ._arrays import Doubles
from ._mujoco_records import Records, mujoco
from ._scene import MaterialId, MeshId, Scene, TextureId
from ._values import ALL_LAYERS, Light, Material, pose

Shape = Tuple[Any, ...]
"""A function that gives a mesh, and its arguments."""

# An unlit colour is all emission: its material is this much darker, and emits as much more.
_UNLIT = 1e-4
# Geoms from this alpha on are drawn as opaque.
_OPAQUE = 0.995
_UNLIT_KINDS = (mj.LINE, mj.LINE_BOX, mj.HAZE)
_DARK = (0.0, 0.0, 0.0)
# Newer versions wrap a 2D texture around their own shapes. Older ones project it along z.
_WRAPS_SHAPES = tuple(map(int, mujoco.mj_versionString().split(".")[:2])) >= (3, 12)

# A part's scales along x, y and z, and its offset along z, are rows times a geom's (size, 1).
_X, _Y, _Z, _ONE = np.eye(4)
_NONE = np.zeros(4)
_SIZED, _UNSCALED = (_X, _Y, _Z, _NONE), (_ONE, _ONE, _ONE, _NONE)
_FLAT = (_X, _Y, _ONE, _NONE)


class Part(NamedTuple):
    """One occluder of a geom. Most geoms have one."""

    mesh: MeshId
    material: MaterialId
    front_only: bool
    sizing: Sequence[Doubles]
    overlay: int = 0
    """For one that is placed to suit the camera: -1 for haze, or from 1 on for a line's."""


def dark_light() -> Light:
    """One that reaches nothing."""
    return Light((0.0, 0.0, 1e15, 1.0), range=1e-15, layers=0, colour=_DARK, specular=_DARK)


def light_of(kind: int, fields: Any) -> Light:
    """`fields` has those of an mjvLight, by name."""
    cutoff = min(float(fields["cutoff"]), 180.0) if kind == mj.SPOT else 180.0
    if kind > mj.POINT or cutoff <= 0:
        return dark_light()
    falloff = np.maximum(fields["attenuation"], 0).tolist()
    position = [*-fields["dir"], 0.0] if kind == mj.DIRECTIONAL else [*fields["pos"], 1.0]
    return Light(position, axis=list(fields["dir"]), half_angle=math.radians(cutoff),
                 layers=ALL_LAYERS if fields["castshadow"] else 0,
                 colour=np.maximum(fields["diffuse"], 0).tolist(),
                 specular=np.maximum(fields["specular"], 0).tolist(),
                 ambient=np.maximum(fields["ambient"], 0).tolist(),
                 attenuation=falloff if any(falloff) else [1, 0, 0],
                 spot_exponent=float(fields["exponent"]))


class Parts:
    """Makes the parts of geoms, and keeps the meshes, materials and textures that they share."""

    def __init__(self, scene: Scene, model: Any, listing: mj.Listing, slices: int,
                 stacks: int) -> None:
        self._scene, self._model, self._listed = scene, model, listing.scene
        self._round = slices, stacks
        self._meshes: dict[Shape, MeshId] = {}
        self._materials: dict[tuple[Any, ...], MaterialId] = {}
        self._textures: dict[int, TextureId] = {}
        self._stale: list[MeshId | TextureId] = []
        self._bending: dict[Shape, NDArray[Any]] = {}
        self._watched = (model.hfield_data, model.hfield_size, model.mat_texid,
                         model.mat_texuniform, model.mat_texrepeat)
        self._seen = [each.tobytes() for each in self._watched]
        self._warned: set[str] = set()

    def leave_out(self, what: str) -> None:
        """Warns, once, of something that is not drawn."""
        if what not in self._warned:
            self._warned.add(what)
            warnings.warn(f"shadowvol does not draw {what}", stacklevel=4)

    def of(self, geom: Any, *, whole: bool, below: bool = False,
           endless: float = 0.0) -> list[Part]:
        """The parts of one record; only one, if it is a model's geom and is to be `whole`.

        A plane is seen from `below`, or else from above. If it has no size, it reaches `endless`.
        """
        kind = int(geom["type"])
        if geom["label"]:
            self.leave_out("labels")
        pieces = self._pieces(geom, whole, below, endless)
        stretch: Sequence[float] = (1.0, 1.0, 1.0)
        if kind == mj.PLANE and geom["dataid"] >= 0:  # Its texture is laid in the world's units.
            stretch = tuple(np.dot(pieces[0][1][:3], [*geom["size"], 1]))
        elif kind == mj.CAPSULE and len(pieces) == 1 and geom["size"][2] > 0:
            stretch = (1.0, 1.0, geom["size"][0] / geom["size"][2])
        material = self._material(geom, below, stretch)
        if kind in _UNLIT_KINDS:
            return [Part(self._mesh(shape), material, False, sizing, -1 if kind == mj.HAZE else n)
                    for n, (shape, sizing) in enumerate(pieces, 1)]
        culled = below or kind not in (mj.PLANE, mj.TRIANGLE)
        return [Part(self._mesh(shape), material, culled, sizing) for shape, sizing in pieces]

    def texture(self, number: int) -> TextureId:
        if number not in self._textures:
            model = self._model
            height, width = int(model.tex_height[number]), int(model.tex_width[number])
            channels = int(model.tex_nchannel[number])
            texels = model.tex_data[model.tex_adr[number]:][:height * width * channels]
            texels = texels.reshape(height, width, channels)
            texels = texels if channels >= 3 else texels[..., [0, 0, 0]]
            is_cube = model.tex_type[number] != mujoco.mjtTexture.mjTEXTURE_2D
            if is_cube:
                faces = texels.reshape(-1, width, *texels.shape[1:])
                texels = np.broadcast_to(faces, (6, *faces.shape[1:]))
            srgb = not is_cube and hasattr(model, "tex_colorspace") and (
                model.tex_colorspace[number] == mujoco.mjtColorSpace.mjCOLORSPACE_SRGB)
            self._textures[number] = self._scene.add_texture(texels, srgb=bool(srgb))
        return self._textures[number]

    def follow_model(self) -> bool:
        """Returns whether parts have changed in a way that the geoms' records do not show."""
        before, self._seen = self._seen, [each.tobytes() for each in self._watched]
        if before == self._seen:
            return False
        if before[:2] != self._seen[:2]:
            self._forget(lambda shape: shape[0] is shapes.height_field)
        return True

    def reload(self) -> None:
        """Has later parts read the model's meshes and textures again."""
        self._forget(lambda shape: True)
        self._stale += self._textures.values()
        self._textures = {}

    def bend(self) -> None:
        """Gives skins and flexes the shapes that they have in the MjvScene."""
        for shape, last in self._bending.items():
            mesh = self._build(shape)
            if not np.array_equal(mesh["vertices"], last):
                self._scene.deform(self._meshes[shape], mesh["vertices"], mesh["normals"])
                self._bending[shape] = mesh["vertices"].copy()

    def tidy(self, used: Iterable[Part], kept: TextureId | None = None) -> None:
        """Removes what no part uses, but for the model's own meshes, which are slow to prepare."""
        in_use = {thing for part in used for thing in part[:2]} | {kept}
        self._forget(lambda key: self._meshes[key] not in in_use and key[0] is not shapes.asset)
        unused = [key for key, material in self._materials.items() if material not in in_use]
        for thing in [*map(self._materials.pop, unused), *self._stale]:
            try:
                self._scene.remove(thing)
            except ValueError:
                pass  # The scene's user has removed it, or given it to an occluder of their own.
        self._stale = []

    def _forget(self, wanted: Callable[[Shape], bool]) -> None:
        for shape in list(filter(wanted, self._meshes)):
            self._stale.append(self._meshes.pop(shape))
            self._bending.pop(shape, None)

    def _build(self, shape: Shape) -> shapes.Mesh:
        make, *arguments = shape
        mesh: shapes.Mesh
        if make in (shapes.skin, shapes.flex):
            mesh = make(self._model, self._listed, arguments[0])
        elif make in (shapes.asset, shapes.convex_hull, shapes.height_field):
            mesh = make(self._model, *arguments)
        else:
            mesh = make(*arguments)
            if not _WRAPS_SHAPES:
                mesh["texcoords"] = None
        return mesh

    def _mesh(self, shape: Shape) -> MeshId:
        if shape not in self._meshes:
            mesh = self._build(shape)
            self._meshes[shape] = self._scene.add_mesh(**mesh)
            if shape[0] in (shapes.skin, shapes.flex):
                self._bending[shape] = mesh["vertices"].copy()
        return self._meshes[shape]

    def _pieces(self, geom: Any, whole: bool, below: bool,
                endless: float) -> list[tuple[Shape, Sequence[Doubles]]]:
        kind, data, number = int(geom["type"]), int(geom["dataid"]), int(geom["objid"])
        size, slices = geom["size"].tolist(), self._round[0]
        if kind == mj.PLANE:
            half = [axis if length > 0 else endless * _ONE for axis, length in zip((_X, _Y), size)]
            return [((shapes.underside if below else shapes.plane,), (*half, _ONE, _NONE))]
        if kind in (mj.SPHERE, mj.ELLIPSOID):
            return [((shapes.sphere, *self._round), _SIZED)]
        if kind == mj.CAPSULE:
            # A tendon's length changes, and MuJoCo lays a texture on each piece of a capsule.
            if _is_steady(geom) and size[0] > 0 and (whole or self._texturing(geom)[0] < 0):
                return [((shapes.capsule, size[2] / size[0], *self._round), (_X, _Y, _X, _NONE))]
            return [((shapes.tube, slices), _SIZED),
                    *(((shapes.dome, side, *self._round), (_X, _Y, _X, side * (_Z - _X)))
                      for side in (-1, 1))]
        if kind in (mj.ARROW, mj.ARROW1):
            wide = 1.75 if kind == mj.ARROW else 1.0
            return [((shapes.cylinder, slices), (_X, _Y, _Z / 6, _Z / 6)),
                    ((shapes.cone, 1, slices), (wide * _X, wide * _Y, _Z / 6, _Z / 3))]
        if kind == mj.ARROW2:
            return [((shapes.tube, slices), (_X, _Y, _Z / 3, _NONE)),
                    *(((shapes.cone, side, slices), (1.75 * _X, 1.75 * _Y, _Z / 6, side * _Z / 3))
                      for side in (-1, 1))]
        if kind in (mj.MESH, mj.SDF):
            make = shapes.convex_hull if data % 2 else shapes.asset
            return [((make, data // 2), _UNSCALED)] if data >= 0 else []
        if kind == mj.HEIGHT_FIELD:
            return [((shapes.height_field, data), _UNSCALED)] if data >= 0 else []
        if kind == mj.FLEX:
            faces = int(self._listed.flexfaceused[number])
            return [((shapes.flex, number, faces), _UNSCALED)] if faces else []
        if kind in (mj.LINE, mj.LINE_BOX):
            return [((shapes.triangle,), _UNSCALED)] * (2 if kind == mj.LINE else 24)
        plain: dict[int, tuple[Shape, Sequence[Doubles]]] = {
            mj.CYLINDER: ((shapes.cylinder, slices), _SIZED),
            mj.TUBE: ((shapes.tube, slices), _SIZED),
            mj.BOX: ((shapes.box,), _SIZED),
            mj.TRIANGLE: ((shapes.triangle,), _FLAT),
            mj.SKIN: ((shapes.skin, number), _UNSCALED),
            mj.HAZE: ((shapes.haze, float(self._model.vis.map.haze), slices), _SIZED)}
        if kind not in (*plain, mj.LABEL, int(mujoco.mjtGeom.mjGEOM_NONE)):
            self.leave_out(f"geoms of type {kind}")
        return [plain[kind]] if kind in plain else []

    def _texturing(self, geom: Any) -> tuple[int, bool, list[float]]:
        """A geom's texture or -1, whether that is uniform, and how often it repeats."""
        model, material = self._model, int(geom["matid"])
        if material < 0 or geom["type"] in _UNLIT_KINDS:
            return -1, False, [0.0, 0.0]
        if "texid" in geom.dtype.names and geom["texid"] >= 0:
            return int(geom["texid"]), bool(geom["texuniform"]), geom["texrepeat"].tolist()
        return (int(model.mat_texid[material, mujoco.mjtTextureRole.mjTEXROLE_RGB]),
                bool(model.mat_texuniform[material]), model.mat_texrepeat[material].tolist())

    def _mapping(self, geom: Any, stretch: Sequence[float]) -> tuple[TextureId | None, Doubles]:
        """A geom's texture and its Material.texture_matrix."""
        model, (number, uniform, repeats) = self._model, self._texturing(geom)
        kind, data, size = int(geom["type"]), int(geom["dataid"]), geom["size"].astype(np.float64)
        if number < 0:
            return None, np.eye(4)
        if model.tex_type[number] != mujoco.mjtTexture.mjTEXTURE_2D:
            return self.texture(number), pose(scale=np.multiply(stretch, size if uniform else 1.0))
        bends = kind in (mj.SKIN, mj.FLEX)
        is_mesh = kind in (mj.MESH, mj.SDF) and data >= 0
        has_own = (is_mesh and model.mesh_texcoordadr[data // 2] >= 0
                   or kind == mj.SKIN and model.skin_texcoordadr[geom["objid"]] >= 0
                   or kind == mj.FLEX and model.flex_texcoordadr[geom["objid"]] >= 0)
        if _WRAPS_SHAPES and (has_own or kind not in (mj.MESH, mj.SDF, mj.HEIGHT_FIELD)):
            scales = np.where(np.greater(repeats, 0), repeats, 1.0)
            scales *= np.where(size[:2] > 0, size[:2], 1.0) if uniform and not bends else 1.0
            matrix = pose(scale=[*scales, 0.0])
            if kind == mj.PLANE:  # From a corner; or without one, every two units from its centre.
                sized = size[:2] > 0
                slopes = np.where(sized, 1.0, stretch[:2]) * [0.5, -0.5]
                matrix = matrix @ pose([*(0.5 * sized), 0.0], scale=[*slopes, 0.0])
                matrix[:2, 3] -= 0.0 if sized.all() else 0.5
            elif bends and not has_own:
                matrix = pose(scale=0.0)
            return self.texture(number), matrix
        if has_own:
            return self.texture(number), np.eye(4)
        sides = np.where(size[:2] > 0, size[:2], 1.0) ** (int(uniform) - int(data >= 0))
        u, v = 0.5 * sides * repeats * stretch[:2]
        return self.texture(number), pose([-0.5, -0.5, 0.0], scale=[u, -v, 0.0])

    def _material(self, geom: Any, below: bool, stretch: Sequence[float]) -> MaterialId:
        *colour, alpha = np.clip(geom["rgba"], 0, None).tolist()
        emission, specular, shininess = (max(float(geom[name]), 0.0)
                                         for name in ("emission", "specular", "shininess"))
        alpha = min(alpha, 1.0) * (0.3 if below else 1.0)
        if geom["type"] != mj.HAZE:  # MuJoCo blends all else twice.
            alpha = 1.0 if alpha >= _OPAQUE else 1 - (1 - alpha) ** 2
        if geom["type"] in _UNLIT_KINDS:
            colour, emission, specular = [_UNLIT * each for each in colour], 1 / _UNLIT, 0.0
        texture, matrix = self._mapping(geom, stretch)
        key = (*colour, alpha, emission, specular, shininess, texture, matrix.tobytes())
        if key not in self._materials:
            self._materials[key] = self._scene.add_material(
                Material([*colour, alpha], emission, specular, 128 * shininess, texture, matrix))
        return self._materials[key]


def _is_steady(geom: Any) -> bool:
    """Whether its size changes only with the model, and so may decide its mesh."""
    return geom["objtype"] in (mj.OF_GEOM, mj.OF_SITE)


def with_flexes(state: mj.State, listing: mj.Listing) -> mj.State:
    """With its skins and flexes in the world, and geoms for its flexes' points and edges."""
    geoms, listed = listing.geoms(state), listing.scene
    added = [geoms]
    for row in np.flatnonzero((geoms["type"] == mj.FLEX) | (geoms["type"] == mj.SKIN)):
        geom = geoms[row:row + 1]
        geom["pos"], geom["mat"] = 0, np.eye(3)
        number, radius = geom["objid"].item(), geom["size"][0, 0]
        if geom["type"].item() == mj.SKIN or radius <= 0 or (
                listed.flexskinopt and listed.flexfaceused[number]):
            continue
        points = listed.flexvert.reshape(-1, 3)[listed.flexvertadr[number]:]
        points = points[:listed.flexvertnum[number]]
        edges = listed.flexedge.reshape(-1, 2)[listed.flexedgeadr[number]:]
        edges = edges[:listed.flexedgenum[number]]

        def copies(kind: int, positions: NDArray[Any]) -> Records:
            more = listing.geoms(mj.State(geom.tobytes() * len(positions)))
            more["type"], more["matid"], more["size"], more["pos"] = kind, -1, radius, positions
            added.append(more)
            return more

        if listed.flexvertopt:
            copies(mj.SPHERE, points)
        if listed.flexedgeopt:
            tubes = copies(mj.TUBE, points[edges].mean(axis=1))
            along = points[edges[:, 1]] - points[edges[:, 0]]
            lengths = np.maximum(np.linalg.norm(along, axis=1, keepdims=True), 1e-15)
            z = along / lengths
            x = np.cross(z, np.eye(3)[np.abs(z).argmin(axis=1)])
            x /= np.maximum(np.linalg.norm(x, axis=1, keepdims=True), 1e-15)
            tubes["mat"] = np.stack([x, np.cross(z, x), z], axis=-1)
            tubes["size"][:, 2:] = lengths / 2
    return state._replace(geoms=b"".join(each.tobytes() for each in added))
