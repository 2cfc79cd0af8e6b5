"""The Scene behind a Renderer, and the packing of MuJoCo's states into batches of it."""

from __future__ import annotations

import itertools
from dataclasses import replace
from typing import Any, NamedTuple, Sequence

import numpy as np
from numpy.typing import NDArray

from . import _c
from . import _mujoco_overlays as overlays
from . import _mujoco_records as mj
from ._arrays import Doubles
from ._mujoco_parts import Part, Parts, light_of, look_words, looks, place, unseen_by, with_flexes
from ._mujoco_records import Records, mujoco
from ._scene import LightId, OccluderId, Scene, c_light, c_view
from ._sensor import BatchImages, PackedStates, Sensor, records, render_packed
from ._values import ALL_LAYERS, Occluder, View, pose

# Layers: all that has depth, haze, and all that casts. Each of the first lights has one of its own.
_SOLID, _HAZE, _CASTS = 1, 2, 4
_OWN_LAYERS = 8 << np.arange(29)
_FLAGS = mujoco.mjtRndFlag
_SHADOW, _SKY_BOX, _HAZY, _CULL = (int(getattr(_FLAGS, "mjRND_" + name))
                                   for name in ("SHADOW", "SKYBOX", "HAZE", "CULL_FACE"))
_NOT_DRAWN = ("WIREFRAME", "ADDITIVE", "FOG", "DEPTH", "SEGMENT")
# llvmpipe snaps corners to 1/256 pixel, and a triangle owns the centres on its left and lower
# edges. So an edge along a row of centres falls as it does there if they are moved by half of that.
_FILL_RULE_PIXELS = 1 / 512
_Z_UP = np.array([[1.0, 0, 0], [0, 0, 1], [0, -1, 0]])


class State(NamedTuple):
    """What an MjvScene held."""

    geoms: Records
    lights: Records
    camera: list[float]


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
        self._flags = listing.scene.flags
        self._geom_words = look_words(listing.geoms().dtype)
        of_lights = listing.lights().dtype
        self._light_words = mj.words_of(
            of_lights, [name for name in of_lights.names or () if name not in ("pos", "dir")])
        self._light_kind = "type" if "type" in (of_lights.names or ()) else "directional"
        shift = pose([*(-2 * _FILL_RULE_PIXELS / np.array(sensor.shape[::-1])), 0.0])
        self._fill_rule = np.kron(np.eye(4), shift.T)  # For a row of a projection's columns.
        skies = np.flatnonzero(model.tex_type == int(mujoco.mjtTexture.mjTEXTURE_SKYBOX))
        self._sky = int(skies[0]) if len(skies) else None

        # What the scene is dressed for, and how that is packed.
        self._look: tuple[Any, ...] = ()
        self._known: dict[bytes, list[Part]] = {}
        self._occluders: list[tuple[OccluderId, Occluder]] = []
        self._lights: list[LightId] = []
        self._occluder_ids = self._light_ids = b""
        self._owners, self._sizings = np.zeros(0, np.intp), np.zeros((0, 4, 4))
        self._light_values = self._view = records(_c.view, [])
        self._objects = np.zeros(0, np.int64)

    def capture(self) -> State:
        """A skin or a flex keeps its shape only until the MjvScene is next updated."""
        height, width = self._sensor.shape
        geoms = self._listing.geoms()
        if self._model.nflex or self._model.nskin:
            geoms = with_flexes(geoms, self._listing.scene)
        return State(geoms, self._listing.lights(), self._listing.camera(width / height))

    def reload(self) -> None:
        self._parts.reload()
        self._look, self._known = (), {}

    def leave_out(self, what: str) -> None:
        self._parts.leave_out(what)

    def draw(self, states: Sequence[State], images: Images) -> None:
        if self._parts.follow_model():
            self._look, self._known = (), {}
        alike: dict[tuple[bytes, int], list[int]] = {}
        for number, state in enumerate(states):
            alike.setdefault((state.geoms["type"].tobytes(), state.lights.size), []).append(number)
        for numbers in alike.values():
            geoms, lights, cameras = zip(*(states[number] for number in numbers))
            self._draw_alike(geoms[0] if len(numbers) == 1 else mj.join(geoms),
                             lights[0] if len(numbers) == 1 else mj.join(lights),
                             np.array(cameras), numbers, images)

    def _draw_alike(self, geoms: Records, lights: Records, cameras: Doubles, numbers: list[int],
                    images: Images) -> None:
        """The states list the same types of geom."""
        model, kinds = self._model, set(geoms["type"][0].tolist())
        added = []
        if mj.LINE in kinds or mj.LINE_BOX in kinds:
            width = model.vis.global_.linewidth
            added.append(overlays.lines(geoms, cameras, self._sensor.shape, width))
        if (self._sky is not None and self._flags[_SKY_BOX] and self._flags[_HAZY]
                and not geoms["size"][0, :, :2].all()):
            added.append(overlays.haze(geoms, cameras, model))
        if added:
            geoms = mj.join([geoms, *added], axis=1)

        rows = looks(geoms, self._geom_words)
        ahead = ((cameras[:, np.newaxis, 12:15] - geoms["pos"]) * geoms["mat"][..., 2]).sum(-1)
        below = (ahead < 0) & (geoms["type"] == mj.PLANE)
        shadows = bool(self._flags[_SHADOW]) and model.vis.quality.shadowsize > 0
        unseen = (self._unseen(geoms, lights, cameras) if shadows else
                  np.zeros((len(geoms), 0, 0), bool))
        of_lights = mj.take_words(lights, self._light_words)
        common = (self._flags.tobytes(), shadows, cameras[0, 33], model.vis.map.haze,
                  self._listing.scene.flexfaceused.tobytes() if model.nflex else b"")
        groups: dict[tuple[Any, ...], list[int]] = {}
        for i in range(len(geoms)):
            look = (common, rows[i].tobytes(), below[i].tobytes(), unseen[i].tobytes(),
                    of_lights[i].tobytes())
            groups.setdefault(look, []).append(i)

        for look, members in groups.items():
            if look != self._look:
                i = members[0]
                if self._look[:1] != look[:1]:
                    self._known = {}
                self._look = ()
                self._dress(geoms[i], rows[i], below[i], unseen[i], cameras[i, 33])
                self._light(lights[i], shadows, cameras[i, 33])
                self._look = look
            self._parts.bend()
            if len(groups) == 1:
                self._render(geoms, lights, cameras, numbers, images)
            else:
                self._render(geoms[members], lights[members], cameras[members],
                             [numbers[i] for i in members], images)

    def _unseen(self, geoms: Records, lights: Records, cameras: Doubles) -> NDArray[np.bool_]:
        """(states, lights, geoms): which geoms are to cast nothing for each light."""
        near = cameras[:, 32, np.newaxis, np.newaxis]
        casting = (lights["castshadow"] != 0)[..., np.newaxis]
        return unseen_by(geoms, lights["pos"], lights["dir"], near) & casting

    def _dress(self, geoms: Records, rows: NDArray[np.uint32], below: NDArray[np.bool_],
               unseen: NDArray[np.bool_], far: float) -> None:
        """Gives the scene an occluder for each part of one state's geoms."""
        for name in _NOT_DRAWN:
            flag = getattr(_FLAGS, "mjRND_" + name, None)
            if flag is not None and self._flags[int(flag)]:
                self.leave_out(f"the effect of mjRND_{name}")
        kinds = geoms["type"]
        layers = np.full(len(geoms), ALL_LAYERS & ~_HAZE, np.int64)
        for own, hidden in zip(_OWN_LAYERS, unseen):
            layers[hidden] &= ~own
        layers[(geoms["category"] == mj.DECOR) | (kinds == mj.UNLIT_TRIANGLE)] = _SOLID
        layers[kinds == mj.HAZE] = _HAZE

        known, wanted, owners, sizings = {}, [], [], []
        for row, geom in enumerate(geoms):
            key = rows[row].tobytes() + below[row].tobytes()
            if key not in self._known:
                self._known[key] = self._parts.of(geom, whole=False, below=bool(below[row]),
                                                  endless=1.1 * far)
            known[key] = self._known[key]
            for part in known[key]:
                wanted.append(Occluder(part.mesh, layers=int(layers[row]), material=part.material,
                                       front_only=part.front_only and bool(self._flags[_CULL])))
                owners.append(row)
                sizings.append(part.sizing)
        self._known = known
        self._replace_occluders(wanted)
        self._parts.tidy(itertools.chain(*known.values()))
        self._owners, self._sizings = np.array(owners, np.intp), np.reshape(sizings, (-1, 4, 4))
        self._occluder_ids = b"".join(occluder._bytes for occluder, _ in self._occluders)

        # By slot, an object's number and type in one word. A slot of -1 gets the last.
        slots = [occluder.slot for occluder, _ in self._occluders]
        objects = np.full((max(slots, default=-1) + 2, 2), -1, np.int32)
        objects[slots] = np.stack([geoms["objid"], geoms["objtype"]], axis=-1)[owners]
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
            if fields[self._light_kind] > mj.POINT:
                self.leave_out("lights of type image")
            light = light_of(int(fields[self._light_kind]), fields)
            values.append(replace(light, layers=int(own) if shadows and light.layers else 0))
        while len(self._lights) > len(values):
            self._scene.remove(self._lights.pop())
        self._lights += [self._scene.add_light(each) for each in values[len(self._lights):]]
        self._light_ids = b"".join(light._bytes for light in self._lights)
        self._light_values = records(_c.light, map(c_light, values))

        view = View(np.eye(4), np.eye(4), ambient=[0.0 if values else 0.3] * 3)
        if self._sky is not None and self._flags[_SKY_BOX]:
            view = replace(view, sky=self._parts.texture(self._sky), sky_matrix=_Z_UP,
                           sky_distance=overlays.SKY_SHARE * far)
        self._view = records(_c.view, [c_view(view)])

    def _pack(self, geoms: Records, lights: Records, cameras: Doubles) -> PackedStates:
        views = mj.whole(self._view).repeat(len(geoms)).view(self._view.dtype)
        views["pose"], views["projection"] = cameras[:, :16], cameras[:, 16:32] @ self._fill_rule
        values = mj.whole(self._light_values)[np.newaxis].repeat(len(geoms), axis=0).view(
            self._light_values.dtype)
        positions = values["position"]
        positions[..., :3] = np.where(positions[..., 3:], lights["pos"], -lights["dir"])
        values["axis"] = lights["dir"]
        return PackedStates(views, self._occluder_ids, place(geoms, self._owners, self._sizings),
                            self._light_ids, values)

    def _render(self, geoms: Records, lights: Records, cameras: Doubles, numbers: list[int],
                images: Images) -> None:
        """Fills some of the images, for states that the scene is dressed for."""
        in_place = numbers[-1] - numbers[0] + 1 == len(numbers)
        where = slice(numbers[0], numbers[-1] + 1) if in_place else numbers
        rgb, depth, segmentation = (None if each is None else each[where] for each in images)
        states = self._pack(geoms, lights, cameras)
        slots = None if segmentation is None else np.empty(segmentation.shape[:-1], np.int32)
        hazy = geoms.size > 0 and geoms["type"][0, -1] == mj.HAZE
        if rgb is not None and hazy:
            render_packed(self._sensor, self._scene, states, BatchImages(rgb, None, None))
        rest = BatchImages(None if hazy else rgb, depth, slots)
        if any(each is not None for each in rest):
            states.views["layers"] = ALL_LAYERS & ~_HAZE
            render_packed(self._sensor, self._scene, states, rest)
        if depth is not None:
            np.minimum(depth, cameras[:, 33, np.newaxis, np.newaxis].astype(np.float32), out=depth)
        if segmentation is not None and slots is not None:
            for state, words in zip(slots, segmentation.view(np.int64)[..., 0]):
                self._objects.take(state, out=words, mode="wrap")
        for whole, part in zip(images, (rgb, depth, segmentation)):
            if whole is not None and not in_place:
                whole[where] = part
