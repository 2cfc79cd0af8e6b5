"""The structs of an MjvScene as NumPy records, since its bindings give one field at a time."""

from __future__ import annotations

import ctypes
import importlib
from typing import Any, Sequence

import numpy as np
from numpy.typing import NDArray

mujoco: Any = importlib.import_module("mujoco")

Records = NDArray[Any]

# mjtGeom, mjtObj, mjtLightType and mjtCatBit.
PLANE, HEIGHT_FIELD, SPHERE, CAPSULE, ELLIPSOID, CYLINDER, BOX, MESH, SDF = range(9)
ARROW, ARROW1, ARROW2, LINE, LINE_BOX, FLEX, SKIN, LABEL, TRIANGLE = range(100, 109)
OF_GEOM, OF_SITE = 5, 6
SPOT, DIRECTIONAL, POINT = range(3)
DECOR = 4
# Kinds of geom that only this package makes: half of a line, a flex's edge, and the horizon's haze.
UNLIT_TRIANGLE, TUBE, HAZE = range(200, 203)

# Arrays, and the types of single numbers. A version of MuJoCo may lack some.
_GEOM = {"size": "", "pos": "", "mat": "", "rgba": "", "texrepeat": "", "type": "i4",
         "dataid": "i4", "objtype": "i4", "objid": "i4", "category": "i4", "matid": "i4",
         "texid": "i4", "texuniform": "i4", "emission": "f4", "specular": "f4", "shininess": "f4"}
_LIGHT = {"pos": "", "dir": "", "attenuation": "", "ambient": "", "diffuse": "", "specular": "",
          "type": "i4", "directional": "u1", "cutoff": "f4", "exponent": "f4", "castshadow": "u1"}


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
        if not hasattr(probe, name):
            continue
        value = getattr(probe, name)
        if not kind:
            found[name] = (value.dtype, value.shape), _address(value) - anchor
            continue
        setattr(probe, name, 0)
        before = memory()
        setattr(probe, name, {"i4": -1, "u1": 1, "f4": 1.1}[kind])
        found[name] = kind, int(np.argmax(memory() != before)) - stride
    start = min(offset for _, offset in found.values())
    return np.dtype({"names": list(found), "formats": [kind for kind, _ in found.values()],
                     "offsets": [offset - start for _, offset in found.values()],
                     "itemsize": stride}), -start


def _borrow(structs: Sequence[Any], dtype: np.dtype[Any], lead: int) -> Records:
    memory = ctypes.c_char * (len(structs) * dtype.itemsize)
    return np.frombuffer(memoryview(memory.from_address(_address(structs[0].pos) - lead)), dtype)


def whole(records: Records) -> Records:
    """The same memory as opaque items, which NumPy copies many times as fast."""
    return records.view((np.void, records.dtype.itemsize))


def join(arrays: Sequence[Records], axis: int = 0) -> Records:
    return np.concatenate([whole(each) for each in arrays], axis).view(arrays[0].dtype)


def words_of(dtype: np.dtype[Any], names: Sequence[str]) -> NDArray[np.intp]:
    """Which four-byte words of a record hold some fields."""
    fields = [(dtype.fields or {})[name] for name in names]
    return np.concatenate([np.arange(at // 4, (at + kind.itemsize + 3) // 4)
                           for kind, at, *_ in fields])


def take_words(records: Records, words: NDArray[np.intp]) -> NDArray[np.uint32]:
    """Some words of each record, along a new last axis."""
    rows = records.view(np.uint32).reshape(*records.shape, records.dtype.itemsize // 4)
    return rows.take(words, axis=-1)


class Listing:
    """An MjvScene: what MuJoCo would draw, by its own rules."""

    def __init__(self, model: Any, max_geom: int) -> None:
        self.scene = mujoco.MjvScene(model, max(max_geom, 1))
        probe = mujoco.MjvScene(model, 3)
        self._geoms = _borrow(self.scene.geoms, *_layout(probe.geoms, _GEOM))
        self._lights = _borrow(self.scene.lights, *_layout(probe.lights, _LIGHT))
        self._eyes = self.scene.camera

    def geoms(self) -> Records:
        """A copy, of shape (1, geoms)."""
        rows = whole(self._geoms)[np.newaxis, :self.scene.ngeom]
        return rows.copy().view(self._geoms.dtype)

    def lights(self) -> Records:
        """A copy, of shape (1, lights)."""
        rows = whole(self._lights)[np.newaxis, :self.scene.nlight]
        return rows.copy().view(self._lights.dtype)

    def camera(self, aspect: float) -> list[float]:
        """The columns of the camera's pose and then of its projection; then its near and far."""
        eye = mujoco.mjv_averageCamera(*self._eyes)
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
