"""Mirrors a MuJoCo model in a scene. It only reads the model's arrays, and needs no GL."""

from __future__ import annotations

import math
from typing import Any, Container, Tuple

import numpy as np
from numpy.typing import NDArray

from ._arrays import Doubles
from ._scene import LightId, MeshId, OccluderId, Scene, ViewId
from ._sensor import Sensor
from ._values import Light, View, perspective, pose

__all__ = ["MujocoScene"]

_Mesh = Tuple[Doubles, NDArray[Any]]
# mjtGeom and mjtLightType.
_PLANE, _HEIGHT_FIELD, _SPHERE, _CAPSULE, _ELLIPSOID, _CYLINDER, _BOX, _MESH, _SDF = range(9)
_SPOT, _DIRECTIONAL = range(2)


def _quads(corners: NDArray[Any]) -> NDArray[Any]:
    return corners[..., [0, 1, 2, 0, 2, 3]].reshape(-1, 3)


def _grid(points: Doubles) -> _Mesh:
    """The surface through (rows, columns, 3) points. Welding closes any seams and poles."""
    n = np.arange(points.size // 3).reshape(points.shape[:2])
    corners = np.stack([n[:-1, :-1], n[:-1, 1:], n[1:, 1:], n[1:, :-1]], axis=-1)
    return points.reshape(-1, 3), _quads(corners)


def _lathe(radii: Doubles, heights: Doubles, segments: int) -> _Mesh:
    turn = np.arange(segments + 1) % segments * (2 * math.pi / segments)
    x, y = np.outer(radii, np.cos(turn)), np.outer(radii, np.sin(turn))
    return _grid(np.stack([x, y, np.broadcast_to(heights[:, np.newaxis], x.shape)], axis=-1))


def _capsule(half_length: float, segments: int) -> _Mesh:
    """Of radius 1. With no length it is a sphere."""
    from_pole = np.linspace(0.0, math.pi / 2, segments // 4 + 1)
    radii, heights = np.sin(from_pole), np.sin(from_pole[::-1]) + half_length
    return _lathe(np.append(radii, radii[::-1]), np.append(-heights, heights[::-1]), segments)


def _box() -> _Mesh:
    corners = np.array([[x, y, z] for z in (-1.0, 1.0) for y in (-1, 1) for x in (-1, 1)])
    faces = [[0, 4, 6, 2], [1, 3, 7, 5], [0, 1, 5, 4], [2, 6, 7, 3], [0, 2, 3, 1], [4, 5, 7, 6]]
    return corners, _quads(np.array(faces))


def _height_field(model: Any, number: int) -> _Mesh:
    rows, columns = model.hfield_nrow[number], model.hfield_ncol[number]
    half_x, half_y, top, base = model.hfield_size[number]
    heights = model.hfield_data[model.hfield_adr[number]:][:rows * columns].reshape(rows, columns)
    x, y = np.meshgrid(np.linspace(-half_x, half_x, columns), np.linspace(-half_y, half_y, rows))
    # One more ring of points makes the walls, and a second meets beneath the centre.
    x, y = (np.pad(np.pad(axis, 1, mode="edge"), 1) for axis in (x, y))
    return _grid(np.stack([x, y, np.pad(heights * top, 2, constant_values=-base)], axis=-1))


def _shape(model: Any, kind: int, detail: Any, segments: int) -> _Mesh:
    if kind == _PLANE:
        return _grid(np.array([[[-1.0, -1, 0], [1, -1, 0]], [[-1, 1, 0], [1, 1, 0]]]))
    if kind == _HEIGHT_FIELD:
        return _height_field(model, detail)
    if kind == _CAPSULE:
        return _capsule(detail, segments)
    if kind == _CYLINDER:
        return _lathe(np.array([0.0, 1, 1, 0]), np.array([-1.0, -1, 1, 1]), segments)
    if kind == _BOX:
        return _box()
    return (model.mesh_vert[model.mesh_vertadr[detail]:][:model.mesh_vertnum[detail]],
            model.mesh_face[model.mesh_faceadr[detail]:][:model.mesh_facenum[detail]])


def _shape_and_scale(model: Any, geom: int) -> tuple[tuple[int, Any], list[float]]:
    """The arguments of _shape(), which geoms share, and this geom's own scale."""
    kind, (x, y, z) = int(model.geom_type[geom]), model.geom_size[geom]
    if kind == _PLANE:
        endless = model.vis.map.zfar * model.stat.extent
        return (kind, 0), [x or endless, y or endless, 1.0]
    if kind in (_SPHERE, _CAPSULE):
        return (_CAPSULE, y / x if kind == _CAPSULE else 0.0), [x, x, x]
    if kind == _ELLIPSOID:
        return (_CAPSULE, 0.0), [x, y, z]
    if kind in (_CYLINDER, _BOX):
        return (kind, 0), [x, y, z] if kind == _BOX else [x, x, y]
    if kind in (_HEIGHT_FIELD, _MESH, _SDF):
        return (kind, int(model.geom_dataid[geom])), [1.0, 1.0, 1.0]
    raise ValueError(f"geom {geom} is of type {kind}, which is unknown: leave its group out")


def _is_shown(model: Any, geom: int, groups: Container[int]) -> bool:
    rgba, material = model.geom_rgba[geom], model.geom_matid[geom]
    if material >= 0 and list(rgba) == [0.5, 0.5, 0.5, 1.0]:  # The default yields to a material.
        rgba = model.mat_rgba[material]
    return int(model.geom_group[geom]) in groups and bool(rgba[3] > 0)


def _projection(model: Any, camera: int, aspect: float) -> Doubles:
    near, far = model.stat.extent * np.array([model.vis.map.znear, model.vis.map.zfar])
    fov_y = model.cam_fovy[camera]
    # MuJoCo has had two names for this field, and once had none.
    orthographic = getattr(model, "cam_projection", getattr(model, "cam_orthographic", None))
    if orthographic is not None and orthographic[camera]:
        return pose([0, 0, (far + near) / (near - far)],
                    scale=[2 / (fov_y * aspect), 2 / fov_y, 2 / (near - far)])
    projection = perspective(math.radians(fov_y), aspect, near, far)
    if model.cam_sensorsize[camera].all():
        focal, centre = model.cam_intrinsic[camera].reshape(2, 2) * 2 / model.cam_sensorsize[camera]
        projection[[0, 1], [0, 1]] = focal
        projection[:2, 2] = centre * [1, -1]
    return projection


class MujocoScene(Scene):
    """A scene that follows a model's geoms, lights and cameras. Call `update` after stepping.

    It has the geoms that MuJoCo would draw: those in `groups` that are not fully transparent.
    Round ones get `segments` sides. A box has two triangles for each of its faces, in the order
    -X, +X, -Y, +Y, -Z, +Z. Other things may be added, as to any `Scene`.
    """

    geoms: dict[str | int, OccluderId]
    """By name, or by number for those that have none."""
    lights: dict[str | int, LightId]
    """Likewise."""

    def __init__(self, model: Any, data: Any, *, groups: Container[int] = (0, 1, 2),
                 segments: int = 32, max_threads: int = 0) -> None:
        if segments < 4:
            raise ValueError(f"segments is {segments}: give at least 4")
        super().__init__(max_threads=max_threads)
        self._model, self._data = model, data
        self._shown = np.array([g for g in range(model.ngeom) if _is_shown(model, g, groups)], int)
        self._scales = np.ones((len(self._shown), 3))
        self._cameras: list[tuple[int, ViewId, Doubles]] = []
        self.geoms = {}
        meshes: dict[tuple[int, Any], MeshId] = {}
        for row, geom in enumerate(self._shown.tolist()):
            shape, self._scales[row] = _shape_and_scale(model, geom)
            if shape not in meshes:
                meshes[shape] = self.add_mesh(*_shape(model, *shape, segments))
            self.geoms[model.geom(geom).name or geom] = self.add_occluder(meshes[shape])
        self.lights = {model.light(n).name or n: self.add_light(Light.directional([0, 0, 1]))
                       for n in range(model.nlight)}
        self.update()

    def add_camera(self, name: str | int, aspect: float) -> ViewId:
        """Adds a view that follows one of the model's cameras. `aspect` is width over height."""
        camera = self._model.camera(name).id
        projection = _projection(self._model, camera, aspect)
        view = self.add_view(self._view(camera, projection))
        self._cameras.append((camera, view, projection))
        return view

    def update(self) -> None:
        """Copies the poses that mj_forward or mj_step last computed."""
        data = self._data
        if self._model.ngeom > 0 and not data.geom_xmat.any():
            raise ValueError("data has no poses yet: call mujoco.mj_forward(model, data) first")
        rotations = data.geom_xmat[self._shown].reshape(-1, 3, 3)
        self.set_poses(self.geoms.values(),
                       pose(data.geom_xpos[self._shown], rotations, self._scales))
        for number, light in enumerate(self.lights.values()):
            self.set_light(light, self._light(number))
        for camera, view, projection in self._cameras:
            self.set_view(view, self._view(camera, projection))

    def geom_image(self, sensor: Sensor) -> NDArray[np.int32]:
        """(height, width): the number of the geom at each pixel of the last render, or -1."""
        slots = sensor.occluders()
        # The geoms took the first slots. Any other slot, -1 included, gets the last entry.
        numbers = np.append(self._shown, -1).astype(np.int32)
        return numbers.take(np.minimum(slots, len(self._shown)))

    def _view(self, camera: int, projection: Doubles) -> View:
        rotation = self._data.cam_xmat[camera].reshape(3, 3)
        return View(pose(self._data.cam_xpos[camera], rotation), projection)

    def _light(self, number: int) -> Light:
        model, data = self._model, self._data
        # Older models have only a flag, whose values are the first two types.
        kinds = model.light_type if hasattr(model, "light_type") else model.light_directional
        kind = kinds[number]
        if kind == _DIRECTIONAL:
            return Light.directional(-data.light_xdir[number])
        cutoff = min(model.light_cutoff[number], 180.0) if kind == _SPOT else 180.0
        return Light.spot(data.light_xpos[number], data.light_xdir[number], math.radians(cutoff))
