"""The Scene behind a Renderer, and the packing of MuJoCo's states into batches of it."""

from __future__ import annotations

import itertools
from dataclasses import replace
from typing import Any, NamedTuple, Sequence

import numpy as np
from numpy.typing import NDArray

from . import _c
from . import _mujoco_records as mj
from ._mujoco_parts import Part, Parts, light_of, with_flexes
from ._mujoco_records import Records, State, mujoco
from ._scene import LightId, OccluderId, Scene, c_light, c_view
from ._sensor import BatchImages, PackedStates, Sensor, records, render_packed
from ._values import ALL_LAYERS, Occluder, View

# Layers: all that has depth, haze, and all that casts. Each of the first lights has one of its own.
_SOLID, _HAZE, _CASTS = 1, 2, 4
_OWN_LAYERS = 8 << np.arange(29)
_FLAGS = mujoco.mjtRndFlag
_SHADOW, _SKY_BOX, _HAZY, _CULL = (int(getattr(_FLAGS, "mjRND_" + name))
                                   for name in ("SHADOW", "SKYBOX", "HAZE", "CULL_FACE"))
_LINES = (mj.LINE, mj.LINE_BOX)
_NOT_DRAWN = ("WIREFRAME", "ADDITIVE", "FOG", "DEPTH", "SEGMENT")
# The sky box stands at this share of the far plane's distance, and hides what is beyond.
_SKY_SHARE = 0.7
_Z_UP = np.array([[1.0, 0, 0], [0, 0, 1], [0, -1, 0]])


class Images(NamedTuple):
    """Of N states. Those that are None are not made."""

    rgb: NDArray[np.uint8] | None
    depth: NDArray[np.float32] | None
    segmentation: NDArray[np.int32] | None


class Stage:
    """Draws what an MjvScene lists.

    States that differ only in poses, lights' places and cameras go to the sensor as one batch, and
    the scene is edited only between those that differ in more.
    """

    def __init__(self, model: Any, listing: mj.Listing, sensor: Sensor) -> None:
        self._model, self._listing, self._sensor = model, listing, sensor
        self._scene = Scene(max_threads=1)
        quality = model.vis.quality
        self._parts = Parts(self._scene, model, listing, quality.numslices, quality.numstacks)
        self._flags, self._haze_colour = listing.scene.flags, model.vis.rgba.haze
        self._map, self._quality, self._global = model.vis.map, quality, model.vis.global_
        self.bends = bool(model.nflex or model.nskin)
        """Whether there is a skin or a flex. Those keep a shape only until the next update."""
        skies = np.flatnonzero(model.tex_type == int(mujoco.mjtTexture.mjTEXTURE_SKYBOX))
        self._sky = int(skies[0]) if len(skies) else None

        # What the scene is dressed for, and how that is packed.
        self._look: tuple[Any, ...] = ()
        self._known: dict[bytes, list[Part]] = {}
        self._occluders: list[tuple[OccluderId, Occluder]] = []
        self._lights: list[LightId] = []
        self._occluder_ids = self._light_ids = b""
        self._occluder_parts, self._hazy = b"", False
        self._light_values = self._view = records(_c.view, [])
        self._objects = np.zeros(0, np.int64)
        self._buffers: tuple[PackedStates, mj.Packing] | None = None

    def capture(self) -> State:
        height, width = self._sensor.shape
        state = self._listing.state(width / height)
        return with_flexes(state, self._listing) if self.bends else state

    def reload(self) -> None:
        self._parts.reload()
        self._look, self._known = (), {}

    def draw(self, states: Sequence[State], images: Images) -> None:
        if self._parts.follow_model():
            self._look, self._known = (), {}
        listed = self._listing.scene
        shadows = self._quality.shadowsize > 0 and bool(self._flags[_SHADOW])
        settings = (self._flags.tobytes(), shadows, self._map.haze, self._haze_colour.tobytes(),
                    self._global.linewidth, listed.stereo, listed.framewidth,
                    listed.enabletransform, listed.flexfaceused.tobytes() if self.bends else b"")
        groups: dict[tuple[Any, ...], list[int]] = {}
        for number, state in enumerate(states):
            groups.setdefault((settings, state.far, self._listing.look(state)), []).append(number)

        for look, numbers in groups.items():
            if look != self._look:
                state = states[numbers[0]]
                if self._look[:2] != look[:2]:
                    self._known = {}
                    self._warn()
                self._look, self._buffers = (), None
                self._dress(state, self._listing.rows(look[2]))
                self._light(self._listing.lights(state), shadows, state.far)
                self._look = look
            self._parts.bend()
            self._render([states[number] for number in numbers], numbers, images)

    def _warn(self) -> None:
        for name in _NOT_DRAWN:
            flag = getattr(_FLAGS, "mjRND_" + name, None)
            if flag is not None and self._flags[int(flag)]:
                self._parts.leave_out(f"the effect of mjRND_{name}")
        for name in ("stereo", "framewidth", "enabletransform"):
            if int(getattr(self._listing.scene, name)):
                self._parts.leave_out(f"the effect of the scene's {name}")

    def _haze(self, state: State) -> list[tuple[int, Any]]:
        """The row of the first endless plane and a geom for the haze over it, if there is any."""
        if self._sky is None or not (self._flags[_SKY_BOX] and self._flags[_HAZY]):
            return []
        geoms = self._listing.geoms(state)
        rows = np.flatnonzero((geoms["type"] == mj.PLANE) & ~geoms["size"][:, :2].any(axis=1))
        geoms["type"], geoms["objtype"] = mj.HAZE, 0
        geoms["rgba"] = [*self._haze_colour[:3], 0.999]  # Its mesh has the alpha that counts.
        return [(row, geoms[row]) for row in rows[:1].tolist()]

    def _dress(self, state: State, rows: NDArray[np.uint32]) -> None:
        """Gives the scene an occluder for each part of one state's geoms."""
        geoms, haze = self._listing.geoms(state), self._haze(state)
        layers = ALL_LAYERS & ~_HAZE & ~(rows[:, -1].astype(np.int64) * _OWN_LAYERS[0])
        layers[(geoms["category"] == mj.DECOR) | np.isin(geoms["type"], _LINES)] = _SOLID

        known, wanted, packed = {}, [], []
        for row, geom in [*enumerate(geoms), *haze]:
            is_haze = geom["type"] == mj.HAZE
            key = b"haze" if is_haze else rows[row, :-1].tobytes()
            if key not in self._known:
                self._known[key] = self._parts.of(geom, whole=False, endless=1.1 * state.far,
                                                  below=bool(rows[row, -2]) and not is_haze)
            known[key] = self._known[key]
            for part in known[key]:
                wanted.append(Occluder(part.mesh, layers=_HAZE if is_haze else int(layers[row]),
                                       material=part.material,
                                       front_only=part.front_only and bool(self._flags[_CULL])))
                packed.append((part.sizing, row, part.overlay))
        self._known, self._hazy = known, bool(haze)
        self._replace_occluders(wanted)
        self._parts.tidy(itertools.chain(*known.values()))
        parts = np.array(packed, mj.PART)
        self._occluder_parts = parts.tobytes()
        self._occluder_ids = b"".join(occluder._bytes for occluder, _ in self._occluders)

        # By slot, an object's number and type in one word. A slot of -1 gets the last.
        slots = [occluder.slot for occluder, _ in self._occluders]
        objects = np.full((max(slots, default=-1) + 2, 2), -1, np.int32)
        objects[slots] = np.stack([geoms["objid"], geoms["objtype"]], axis=-1)[parts["geom"]]
        self._objects = objects.view(np.int64)[:, 0]

    def _replace_occluders(self, wanted: list[Occluder]) -> None:
        scene = self._scene
        if len(wanted) != len(self._occluders):
            while self._occluders:
                scene.remove(self._occluders.pop()[0])
            # Of faces in one plane, MuJoCo shows the last, and a sensor the first.
            for value in reversed(wanted):
                self._occluders.insert(0, (scene.add_occluder(
                    value.mesh, layers=value.layers, material=value.material,
                    front_only=value.front_only), value))
        for i, ((occluder, before), after) in enumerate(zip(self._occluders, wanted)):
            if any(getattr(before, name) != getattr(after, name)
                   for name in ("mesh", "layers", "material", "front_only")):
                scene.set_occluder(occluder, after)
                self._occluders[i] = occluder, after

    def _light(self, lights: Records, shadows: bool, far: float) -> None:
        """Packs one state's lights and surroundings, to be copied for each like it."""
        values = []
        for fields, own in zip(lights, itertools.chain(_OWN_LAYERS, itertools.repeat(_CASTS))):
            # Older versions have only a flag, whose values are the first two types.
            kind = int(fields["type" if "type" in fields.dtype.names else "directional"])
            if kind > mj.POINT:
                self._parts.leave_out("lights of type image")
            light = light_of(kind, fields)
            values.append(replace(light, layers=int(own) if shadows and light.layers else 0))
        while len(self._lights) > len(values):
            self._scene.remove(self._lights.pop())
        self._lights += [self._scene.add_light(each) for each in values[len(self._lights):]]
        self._light_ids = b"".join(light._bytes for light in self._lights)
        self._light_values = records(_c.light, map(c_light, values))

        view = View(np.eye(4), np.eye(4), ambient=[0.0 if values else 0.3] * 3)
        if self._sky is not None and self._flags[_SKY_BOX]:
            view = replace(view, sky=self._parts.texture(self._sky), sky_matrix=_Z_UP,
                           sky_distance=_SKY_SHARE * far)
        self._view = records(_c.view, [c_view(view)])

    def _pack(self, states: Sequence[State]) -> PackedStates:
        """The result lasts until the next call."""
        count = len(states)
        if self._buffers is None or len(self._buffers[0].views) != count:
            views, lights = (np.frombuffer(bytearray(each.tobytes() * count), each.dtype)
                             for each in (self._view, self._light_values))
            poses = np.empty((count, len(self._occluders), 4, 4))
            height, width = self._sensor.shape
            self._buffers = (
                PackedStates(views, self._occluder_ids, poses, self._light_ids, lights),
                mj.Packing(self._occluder_parts, len(self._occluders), len(self._lights), width,
                           height, self._global.linewidth, _SKY_SHARE, views.ctypes.data,
                           poses.ctypes.data, lights.ctypes.data))
        self._listing.pack(self._buffers[1], states)
        return self._buffers[0]

    def _render(self, states: Sequence[State], numbers: list[int], images: Images) -> None:
        """Fills some of the images, for states that the scene is dressed for."""
        in_place = numbers[-1] - numbers[0] + 1 == len(numbers)
        where: Any = slice(numbers[0], numbers[-1] + 1) if in_place else numbers
        rgb, depth, segmentation = [None if each is None else each[where] for each in images]
        packed = self._pack(states)
        slots = None if segmentation is None else np.empty(segmentation.shape[:-1], np.int32)
        passes = [BatchImages(rgb, depth, slots)]
        if self._hazy:  # Only the colour shows it.
            passes = [BatchImages(rgb, None, None), BatchImages(None, depth, slots)]
        for layers, made in zip((ALL_LAYERS, ALL_LAYERS & ~_HAZE), passes):
            if made.colour is not None or made.depth is not None or made.occluders is not None:
                packed.views["layers"] = layers
                render_packed(self._sensor, self._scene, packed, made)
        if depth is not None:
            np.minimum(depth, np.float32(states[0].far), out=depth)
        if segmentation is not None and slots is not None:
            for state, words in zip(slots, segmentation.view(np.int64)[..., 0]):
                self._objects.take(state, out=words, mode="wrap")
        if not in_place:
            for whole, part in zip(images, (rgb, depth, segmentation)):
                if whole is not None:
                    whole[where] = part
