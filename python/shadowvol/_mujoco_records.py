"""The structs of an MjvScene as NumPy records, since its bindings give one field at a time.

mujoco_states.cpp reads the same bytes, for what is done at every picture.
"""

from __future__ import annotations

import ctypes
import importlib
import struct
from ctypes import c_char_p, c_double, c_size_t, c_uint32, c_void_p
from typing import Any, NamedTuple, Sequence

import numpy as np
from numpy.typing import NDArray

from . import _c
from ._arrays import Doubles

mujoco: Any = importlib.import_module("mujoco")

Records = NDArray[Any]

# mjtGeom, mjtObj, mjtLightType and mjtCatBit.
PLANE, HEIGHT_FIELD, SPHERE, CAPSULE, ELLIPSOID, CYLINDER, BOX, MESH, SDF = range(9)
ARROW, ARROW1, ARROW2, LINE, LINE_BOX, FLEX, SKIN, LABEL, TRIANGLE = range(100, 109)
OF_GEOM, OF_SITE = 5, 6
SPOT, DIRECTIONAL, POINT = range(3)
DECOR = 4
# Kinds of geom that only this package makes: a flex's edge, and the horizon's haze.
TUBE, HAZE = range(200, 202)

# Arrays, and the types of single numbers. A version of MuJoCo may lack some.
_GEOM = {"size": "", "pos": "", "mat": "", "rgba": "", "texrepeat": "", "type": "i4",
         "dataid": "i4", "objtype": "i4", "objid": "i4", "category": "i4", "matid": "i4",
         "texid": "i4", "texuniform": "i4", "emission": "f4", "specular": "f4", "shininess": "f4",
         "label": "S1"}
_LIGHT = {"pos": "", "dir": "", "attenuation": "", "ambient": "", "diffuse": "", "specular": "",
          "type": "i4", "directional": "u1", "cutoff": "f4", "exponent": "f4", "castshadow": "u1"}


class _Layout(ctypes.Structure):
    _fields_ = [
        *((name, c_uint32) for name in (
            "geom_bytes", "type", "objtype", "size", "pos", "mat", "light_bytes", "light_pos",
            "light_dir", "castshadow", "geom_word_count", "light_word_count")),
        ("geom_words", c_char_p), ("light_words", c_char_p)]


class Packing(ctypes.Structure):
    """As in mujoco_states.cpp, as is PART."""

    _fields_ = [
        ("parts", c_char_p), ("part_count", c_size_t), ("light_count", c_size_t),
        ("width", c_double), ("height", c_double), ("line_width", c_double),
        ("sky_share", c_double), ("views", c_void_p), ("poses", c_void_p), ("lights", c_void_p)]


PART = np.dtype([("sizing", "f8", (4, 4)), ("geom", "i8"), ("overlay", "i8")])
_CAMERA = struct.Struct("34d")
_OF_LAYOUT = ctypes.POINTER(_Layout)
_look = _c.helper("mujoco_look", None, _OF_LAYOUT, c_char_p, c_size_t, c_char_p, c_size_t, c_char_p,
                  c_char_p)
_is_behind = _c.helper("mujoco_is_behind", ctypes.c_bool, _OF_LAYOUT, c_char_p, c_size_t, c_char_p,
                       c_char_p, c_double)
_pack = _c.helper("mujoco_pack", None, _OF_LAYOUT, ctypes.POINTER(Packing), c_size_t, c_char_p,
                  c_char_p, c_char_p)


class State(NamedTuple):
    """What an MjvScene held, as the bytes of its structs."""

    geoms: bytes
    lights: bytes = b""
    camera: bytes | None = None
    far: float = 0.0


def _address(array: NDArray[Any]) -> int:
    return int(array.ctypes.data)


def _layout(structs: Sequence[Any], fields: dict[str, str]) -> tuple[np.dtype[Any], int]:
    """The dtype of an array of three or more structs, and how far its start is before `pos`.

    No offset is assumed. A single number is found by changing it, and seeing which bytes change.
    """
    probe, anchor = structs[1], _address(structs[1].pos)
    stride = anchor - _address(structs[0].pos)

    def memory() -> NDArray[np.uint8]:
        return np.frombuffer(ctypes.string_at(anchor - stride, 2 * stride), np.uint8)

    found: dict[str, tuple[Any, int]] = {}
    for name, kind in fields.items():
        if not hasattr(type(probe), name):
            continue
        if not kind:
            value = getattr(probe, name)
            found[name] = (value.dtype, value.shape), _address(value) - anchor
            continue
        setattr(probe, name, "" if kind == "S1" else 0)
        before = memory()
        setattr(probe, name, {"i4": -1, "u1": 1, "f4": 1.1, "S1": "a"}[kind])
        found[name] = kind, int(np.argmax(memory() != before)) - stride
    start = min(offset for _, offset in found.values())
    return np.dtype({"names": list(found), "formats": [kind for kind, _ in found.values()],
                     "offsets": [offset - start for _, offset in found.values()],
                     "itemsize": stride}), -start


def _offsets(dtype: np.dtype[Any], *names: str) -> list[int]:
    fields: Any = dtype.fields
    return [fields[name][1] for name in names]


def _words_but(dtype: np.dtype[Any], *left_out: str) -> bytes:
    """The numbers of the four-byte words that hold a record's other fields."""
    return np.concatenate([
        np.arange(at // 4, (at + kind.itemsize + 3) // 4, dtype=np.uint32)
        for name, (kind, at, *_) in (dtype.fields or {}).items() if name not in left_out]).tobytes()


class Listing:
    """An MjvScene: what MuJoCo would draw, by its own rules."""

    def __init__(self, model: Any, max_geom: int) -> None:
        self.scene = mujoco.MjvScene(model, max(max_geom, 1))
        self.eyes = self.scene.camera
        probe = mujoco.MjvScene(model, 3)
        (geom, geom_lead), (light, light_lead) = (_layout(probe.geoms, _GEOM),
                                                  _layout(probe.lights, _LIGHT))
        self._geom, self._light = geom, light
        self._first_geom = _address(self.scene.geoms[0].pos) - geom_lead
        self._first_light = _address(self.scene.lights[0].pos) - light_lead
        self._most_geoms, self._most_lights = self.scene.maxgeom, len(self.scene.lights)
        words = _words_but(geom, "size", "pos", "mat"), _words_but(light, "pos", "dir")
        self._layout = _Layout(
            geom.itemsize, *_offsets(geom, "type", "objtype", "size", "pos", "mat"), light.itemsize,
            *_offsets(light, "pos", "dir", "castshadow"), *(len(w) // 4 for w in words), *words)
        self._row_words = self._layout.geom_word_count + 5

    def state(self, aspect: float | None = None) -> State:
        """Its skins and flexes are not copied. Without an `aspect` it has only the geoms."""
        geoms, lights = self.scene.ngeom, self.scene.nlight
        if not (0 <= geoms <= self._most_geoms and 0 <= lights <= self._most_lights):
            raise ValueError(f"the scene lists {geoms} geoms and {lights} lights: it has room for "
                             f"{self._most_geoms} and {self._most_lights}")
        listed = ctypes.string_at(self._first_geom, geoms * self._geom.itemsize)
        if aspect is None:
            return State(listed)
        camera = self.camera(aspect)
        return State(listed, ctypes.string_at(self._first_light, lights * self._light.itemsize),
                     _CAMERA.pack(*camera), camera[-1])

    def geoms(self, state: State) -> Records:
        """A copy."""
        return np.frombuffer(bytearray(state.geoms), self._geom)

    def lights(self, state: State) -> Records:
        """A copy."""
        return np.frombuffer(bytearray(state.lights), self._light)

    def look(self, state: State) -> tuple[int, bytes]:
        """It is the same for states that differ only in where geoms, lights and the camera are."""
        geoms = len(state.geoms) // self._geom.itemsize
        lights = len(state.lights) // self._light.itemsize
        words = geoms * self._row_words + lights * self._layout.light_word_count
        out = (ctypes.c_char * (4 * words))()
        _look(self._layout, state.geoms, geoms, state.lights, lights, state.camera, out)
        return geoms, out.raw

    def rows(self, look: tuple[int, bytes]) -> NDArray[np.uint32]:
        """A look's row for each geom. Two have the same parts if all but their last words agree.

        The last has a bit for each light that lets the geom by. The one before is 1 for a plane
        that is seen from below.
        """
        geoms, words = look
        return np.frombuffer(words, np.uint32, geoms * self._row_words).reshape(-1, self._row_words)

    def is_behind(self, state: State, row: int, position: Doubles, direction: Doubles,
                  near: float) -> bool:
        """Whether a light there lets a geom by, as it does its own bulb."""
        return bool(_is_behind(self._layout, state.geoms, row, position.tobytes(),
                               direction.tobytes(), near))

    def pack(self, packing: Packing, states: Sequence[State]) -> None:
        """Writes the places of states that have the look that `packing` was made for."""
        for number, (geoms, lights, camera, _) in enumerate(states):
            _pack(self._layout, packing, number, geoms, lights, camera)

    def camera(self, aspect: float) -> list[float]:
        """The columns of the camera's pose and then of its projection; then its near and far."""
        eye = mujoco.mjv_averageCamera(*self.eyes)
        (fx, fy, fz), (ux, uy, uz) = eye.forward.tolist(), eye.up.tolist()
        pose = [fy * uz - fz * uy, fz * ux - fx * uz, fx * uy - fy * ux, 0, ux, uy, uz, 0,
                -fx, -fy, -fz, 0, *eye.pos.tolist(), 1]
        top, bottom = eye.frustum_top, eye.frustum_bottom
        near, far = eye.frustum_near, eye.frustum_far
        if not (top > bottom and far > near > 0):
            raise ValueError(f"the camera sees from {near} to {far}, and {bottom} up to {top}: "
                             "check its fovy, and the model's znear and zfar")
        sy = 2 / (top - bottom)
        sx = 1 / eye.frustum_width if eye.frustum_width else sy / aspect
        x, y, deep = eye.frustum_center * sx, (top + bottom) / 2 * sy, near - far
        if eye.orthographic:
            lens = [sx, 0, 0, 0, 0, sy, 0, 0, 0, 0, 2 / deep, 0, -x, -y, (far + near) / deep, 1]
        else:
            lens = [sx * near, 0, 0, 0, 0, sy * near, 0, 0, x, y, (far + near) / deep, -1,
                    0, 0, 2 * far * near / deep, 0]
        return [*pose, *lens, near, far]
