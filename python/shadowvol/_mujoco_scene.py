"""A Scene that follows a MuJoCo model."""

from __future__ import annotations

import math
from dataclasses import replace
from typing import Any, Container, Tuple

import numpy as np
from numpy.typing import NDArray

from . import _mujoco_records as mj
from ._arrays import Doubles
from ._mujoco_parts import Part, Parts, dark_light, light_of, with_flexes
from ._mujoco_records import Records, mujoco
from ._scene import LightId, MaterialId, MeshId, OccluderId, Scene, TextureId, ViewId
from ._sensor import Sensor
from ._values import ALL_LAYERS, View, pose

_Name = Tuple[int, int, int]
"""A part: its object's type and number, and its own number among that object's."""
_GROUPED = ("geom", "site", "tendon", "flex", "skin")
_SIZES = ("radius", "angular_radius")
_SOLID = 1 << 15
"""The layer that sites, tendons and skins lack, since MuJoCo's rays pass through them."""


def require_poses(model: Any, data: Any) -> None:
    if not data.xmat[0, 0]:
        raise ValueError("data has no poses yet: call mujoco.mj_forward(model, data) first")
    if len(data.geom_xpos) != model.ngeom or len(data.xpos) != model.nbody:
        raise ValueError("data is of another model: make it with mujoco.MjData(model)")


def _changes(before: dict[str, Any], after: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in after.items() if before[name] != value}


class MujocoScene(Scene):
    """A scene that follows a model's geoms, lights and cameras. Call `update` after stepping.

    It has what MuJoCo would draw of the geoms, sites, tendons, flexes and skins in `groups`. Round
    ones get `segments` sides. A box has two triangles for each of its faces, in the order -X, +X,
    -Y, +Y, -Z, +Z. Other things may be added, as to any `Scene`, and its own may be removed. What
    you set on them stays until the model changes that same field.
    """

    geoms: dict[str | int, OccluderId]
    """Those that have been shown: by name, or by number for those that have none."""
    lights: dict[str | int, LightId]
    """Likewise. One that is not active reaches nothing."""

    def __init__(self, model: Any, data: Any, *, groups: Container[int] = (0, 1, 2),
                 segments: int = 32, max_threads: int = 0) -> None:
        if segments < 4:
            raise ValueError(f"segments is {segments}: give at least 4")
        super().__init__(max_threads=max_threads)
        self.ray_layers = _SOLID
        self._model, self._data = model, data
        # A tendon has a geom for each stretch of its path, or for each slice of its catenary.
        tendons = 2 * model.nwrap + model.ntendon * model.vis.quality.numslices
        self._listing = mj.Listing(
            model, model.ngeom + model.nsite + model.nflex + model.nskin + tendons + 1)
        self._parts = Parts(self, model, self._listing, segments, segments // 2)
        self._option, self._camera = mujoco.MjvOption(), mujoco.MjvCamera()
        for kind in _GROUPED:
            shown = getattr(self._option, kind + "group")
            shown[:] = [group in groups for group in range(len(shown))]

        self._look: tuple[Any, ...] = ()
        self._occluders: dict[_Name, tuple[OccluderId, Part, int]] = {}
        self._removed: set[_Name] = set()
        self._shown: list[OccluderId] = []
        self._owners, self._sizings = np.zeros(0, np.intp), np.zeros((0, 4, 4))
        self._cameras: dict[ViewId, tuple[int, float, View]] = {}
        self._followed = {self.add_light(dark_light()): (number, dark_light())
                          for number in range(model.nlight)}
        self._other_sizes: dict[LightId, dict[str, float]] = {}
        self.geoms = {}
        self.lights = {model.light(number).name or number: light
                       for light, (number, _) in self._followed.items()}
        self.update()

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy is a plain `Scene`, which no longer follows the model."""
        return (*self._reduced_as(Scene), {"ray_layers": self.ray_layers})

    def add_camera(self, name: str | int, aspect: float) -> ViewId:
        """Adds a view that follows one of the model's cameras. `aspect` is width over height."""
        if not 0 < aspect < math.inf:
            raise ValueError(f"aspect is {aspect}: give width over height")
        camera = self._model.camera(name).id
        value = self._view(camera, aspect)
        view = self.add_view(value)
        self._cameras[view] = camera, aspect, value
        return view

    def update(self) -> None:
        """Copies the poses that mj_forward or mj_step last computed, and changes to the model."""
        model, data, listed = self._model, self._data, self._listing.scene
        require_poses(model, data)
        kinds = mujoco.mjtCatBit
        mujoco.mjv_updateScene(model, data, self._option, None, self._camera,
                               int(kinds.mjCAT_STATIC) | int(kinds.mjCAT_DYNAMIC), listed)
        state = with_flexes(self._listing.state(), self._listing)
        geoms = self._listing.geoms(state)
        placed = self._exactly(geoms)
        exempt = self._exemptions(state, placed)
        layers = ALL_LAYERS & ~np.bitwise_or.reduce(exempt, axis=0)
        layers[~np.isin(geoms["objtype"], (mj.OF_GEOM, int(mujoco.mjtObj.mjOBJ_FLEX)))] &= ~_SOLID
        endless = self._endless(placed)
        look = (self._listing.look(state), layers.tobytes(), endless,
                listed.flexfaceused.tobytes() if model.nflex else b"")
        if self._parts.follow_model() or look != self._look:
            self._dress(geoms, layers.tolist(), endless)
            self._look = look
        self._parts.bend()
        self.set_poses(self._shown, self._poses(placed))
        for light, (number, _) in self._followed.items():
            self._follow_light(light, int(exempt[number].max(initial=0)))
        for view, (camera, aspect, before) in self._cameras.items():
            after = self._view(camera, aspect)
            lens = {} if np.array_equal(after.projection, before.projection) else {
                "projection": after.projection}
            self.set_view(view, replace(self.view(view), pose=after.pose, **lens))
            self._cameras[view] = camera, aspect, after

    def remove(self, thing: MeshId | OccluderId | LightId | ViewId | MaterialId | TextureId
               ) -> None:
        """As `Scene.remove`. One of the model's things is then no longer followed."""
        super().remove(thing)
        if isinstance(thing, OccluderId):
            for name in [name for name, each in self._occluders.items() if each[0] == thing]:
                del self._occluders[name]
                self._removed.add(name)
                self._look = ()
            self.geoms = {key: each for key, each in self.geoms.items() if each != thing}
        elif isinstance(thing, LightId):
            self._followed.pop(thing, None)
            self.lights = {key: each for key, each in self.lights.items() if each != thing}
        elif isinstance(thing, ViewId):
            self._cameras.pop(thing, None)

    def geom_image(self, sensor: Sensor) -> NDArray[np.int32]:
        """(height, width): the number of the geom at each pixel of the last render, or -1."""
        return self.geom_numbers(sensor.occluders())

    def geom_numbers(self, occluders: NDArray[np.int32]) -> NDArray[np.int32]:
        """The number of the geom, or -1, for each of some slots, such as `RayHits.occluder`."""
        slots = {each[0].slot: number for (kind, number, _), each in self._occluders.items()
                 if kind == mj.OF_GEOM}
        # Any other slot, -1 included, gets the last entry.
        numbers = np.full(max(slots, default=-1) + 2, -1, np.int32)
        numbers[list(slots)] = list(slots.values())
        return numbers.take(np.minimum(occluders, len(numbers) - 1))

    def _exactly(self, geoms: Records) -> dict[str, Any]:
        """The geoms' places, with the model's own in double precision, and planes not recentred."""
        placed = {name: geoms[name].astype(np.float64) for name in ("pos", "mat", "size")}
        rows = np.flatnonzero(geoms["objtype"] == mj.OF_GEOM)
        numbers = geoms["objid"][rows]
        placed["pos"][rows] = self._data.geom_xpos[numbers]
        placed["mat"][rows] = self._data.geom_xmat[numbers].reshape(-1, 3, 3)
        return {**placed, "type": geoms["type"]}

    def _poses(self, placed: dict[str, Any]) -> Doubles:
        """Of the parts that are shown."""
        sizes, axes, centres = (placed[name][self._owners] for name in ("size", "mat", "pos"))
        local = (self._sizings[..., :3] @ sizes[..., np.newaxis])[..., 0] + self._sizings[..., 3]
        poses = np.zeros((len(local), 4, 4))
        poses[:, :3, :3] = axes * local[:, np.newaxis, :3]
        poses[:, :3, 3], poses[:, 3, 3] = centres + axes[..., 2] * local[:, 3:], 1.0
        return poses

    def _exemptions(self, state: mj.State, placed: dict[str, Any]) -> NDArray[np.int64]:
        """(lights, geoms): a lamp's own layer for the geoms of its bulb, which let it out; or 0."""
        model, data = self._model, self._data
        near = model.stat.extent * model.vis.map.znear
        offsets = placed["pos"] - data.light_xpos[:, np.newaxis]
        around = np.linalg.norm(offsets, axis=2) < np.linalg.norm(placed["size"], axis=1) + near
        around &= (self._light_kinds() != mj.DIRECTIONAL)[:, np.newaxis]
        for light, row in np.argwhere(around).tolist():
            around[light, row] = self._listing.is_behind(state, row, data.light_xpos[light],
                                                         data.light_xdir[light], near)
        # The high layers are taken, since users start from the low ones.
        own: NDArray[np.int64] = around * (1 << 31 - np.arange(model.nlight) % 16)[:, np.newaxis]
        return own

    def _endless(self, placed: dict[str, Any]) -> float:
        """A half size at which a plane runs past the far plane of any camera near any body."""
        model, data = self._model, self._data
        planes = (placed["type"] == mj.PLANE) & (placed["size"][..., :2] <= 0).any(-1)
        if not planes.any():
            return 0.0
        far = model.vis.map.zfar * model.stat.extent
        apart = np.vstack([data.xpos, data.cam_xpos])[:, np.newaxis] - placed["pos"][planes]
        return float(far * 2.0 ** np.ceil(np.log2(1.5 + np.linalg.norm(apart, axis=2).max() / far)))

    def _dress(self, geoms: Records, layers: list[int], endless: float) -> None:
        """Gives each part an occluder. Those of parts that have gone are kept, but flattened."""
        wanted: dict[_Name, tuple[int, Part]] = {}
        counts: dict[tuple[int, int], int] = {}
        for row, geom in enumerate(geoms):
            owner = int(geom["objtype"]), int(geom["objid"])
            for part in self._parts.of(geom, whole=True, endless=endless):
                counts[owner] = counts.get(owner, 0) + 1
                wanted[(*owner, counts[owner])] = row, part
        wanted = {name: each for name, each in wanted.items() if name not in self._removed}

        def fields(part: Part, layer_bits: int) -> dict[str, Any]:
            return {"mesh": part.mesh, "material": part.material, "front_only": part.front_only,
                    "layers": layer_bits}

        # Of faces in one plane, MuJoCo shows the last, and a sensor the first.
        for name, (row, part) in reversed(wanted.items()):
            if name not in self._occluders:
                occluder = self.add_occluder(**fields(part, layers[row]))
            else:
                occluder, *before = self._occluders[name]
                if changed := _changes(fields(*before), fields(part, layers[row])):  # type: ignore
                    self.set_occluder(occluder, replace(self.occluder(occluder), **changed))
            self._occluders[name] = occluder, part, layers[row]
        for name, (occluder, _, _) in self._occluders.items():
            if name not in wanted:
                self.set_pose(occluder, pose(scale=0.0))
        self._shown = [self._occluders[name][0] for name in wanted]
        self._owners = np.array([row for row, _ in wanted.values()], np.intp)
        self._sizings = np.reshape([part.sizing for _, part in wanted.values()], (-1, 4, 4))
        self.geoms = {self._model.geom(number).name or number: self._occluders[kind, number, n][0]
                      for kind, number, n in sorted(self._occluders) if kind == mj.OF_GEOM}
        self._parts.tidy(part for _, part, _ in self._occluders.values())

    def _view(self, camera: int, aspect: float) -> View:
        fixed, data = mujoco.MjvCamera(), self._data
        fixed.type, fixed.fixedcamid = mujoco.mjtCamera.mjCAMERA_FIXED, camera
        mujoco.mjv_updateCamera(self._model, data, fixed, self._listing.scene)
        projection: Doubles = np.reshape(self._listing.camera(aspect)[16:32], (4, 4)).T
        return View(pose(data.cam_xpos[camera], data.cam_xmat[camera].reshape(3, 3)), projection)

    def _light_kinds(self) -> Any:
        # Older models have only a flag, whose values are the first two types.
        model = self._model
        return model.light_type if hasattr(model, "light_type") else model.light_directional

    def _follow_light(self, light: LightId, own_layer: int) -> None:
        model, data, (number, before) = self._model, self._data, self._followed[light]
        fields = {name: getattr(model, "light_" + name)[number] for name in (
            "cutoff", "castshadow", "diffuse", "specular", "ambient", "attenuation", "exponent")}
        fields.update(pos=data.light_xpos[number], dir=data.light_xdir[number])
        kind = int(self._light_kinds()[number])
        if kind > mj.POINT and model.light_active[number]:
            self._parts.leave_out("lights of type image")
        after = light_of(kind, fields)
        if not model.light_active[number]:
            after = replace(after, position=dark_light().position, range=dark_light().range)
        if own_layer and after.layers:
            after = replace(after, layers=own_layer)
        if changed := _changes(vars(before), vars(after)):
            now = self.light(light)
            if np.asarray(now.position)[3] != np.asarray(changed.get("position", now.position))[3]:
                # A size suits only one kind of light, so it waits for that kind to come back.
                changed.update(self._other_sizes.get(light, dict.fromkeys(_SIZES, 0.0)))
                self._other_sizes[light] = {name: getattr(now, name) for name in _SIZES}
            self.set_light(light, replace(now, **changed))
            self._followed[light] = number, after
