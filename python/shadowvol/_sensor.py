"""The camera."""

from __future__ import annotations

from ctypes import byref, c_size_t, c_void_p
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _arrays, _c
from ._scene import LightId, Scene, ViewId, c_id, frame_of
from ._values import InstructionSet


class Sensor:
    """A camera that tells which lights reach each pixel.

    Call `render`, then fetch the images that you need. Each is a new array, top row first.

    `depth_bias` is how far surfaces are pulled toward the eye, in steps of the depth image.
    `disc_tolerance` is the error allowed in `shares`. `max_threads` is 0 for one a core.
    """

    def __init__(self, width: int = 640, height: int = 480, *, max_threads: int = 0,
                 depth_bias: float | None = None, disc_tolerance: float | None = None,
                 instruction_set: InstructionSet = "automatic") -> None:
        config = _c.struct(_c.sensor_config, width=width, height=height, max_threads=max_threads,
                           depth_bias=depth_bias, disc_tolerance=disc_tolerance,
                           instruction_set=instruction_set)
        self._sensor = _c.Object("sensor_create", "sensor_destroy", config)
        self._shape = (int(height), int(width))
        self._lights: frozenset[LightId] | None = None

    @property
    def shape(self) -> tuple[int, int]:
        """The images' height and width."""
        return self._shape

    def render(self, scene: Scene, view: ViewId, depth: ArrayLike | None = None, *,
               encoding: Literal["linear", "window"] = "linear") -> None:
        """Finds the shadows on the occluders that `view` sees, or on the surfaces in `depth`.

        `depth` is (height, width), top row first. Linear depth is the distance along the view's
        axis, with 0 or infinity for no surface. Window depth is what an OpenGL depth buffer holds.
        """
        frame = frame_of(scene)
        arguments = (self._sensor.handle, frame.handle, c_id(ViewId, view))
        with self._sensor.lock:
            if depth is None:
                _c.call("sensor_render", *arguments)
            else:
                rows = _arrays.numbers("depth", depth, *self._shape)[::-1]
                _c.call("sensor_render_depth", *arguments,
                        _c.address(_arrays.packed(rows, np.float32)), c_size_t(rows.size),
                        _c.choice("encoding", encoding))
            self._lights = frame.lights

    def lit(self, light: LightId) -> NDArray[np.bool_]:
        """(height, width): whether there is a surface, and `light` reaches it."""
        layer, bit = divmod(c_id(LightId, light).slot, 32)
        with self._sensor.lock:
            if light not in self._rendered_lights():
                raise ValueError(f"light is {light}: give one that the last render's scene held")
            return _c.pick_bit(self._layers()[layer], bit)

    def mask(self) -> NDArray[np.uint32]:
        """(layers, height, width): `lit` for all lights, as bit slot % 32 of layer slot // 32."""
        with self._sensor.lock:
            return self._layers()[:, ::-1].copy()

    def shares(self, light: LightId) -> NDArray[np.float32]:
        """(height, width): how much of a light's disc each pixel sees, from 0 to 1."""
        return self._image("shares", np.float32, c_id(LightId, light))

    def depth(self) -> NDArray[np.float32]:
        """(height, width): the distance along the view's axis, or infinity for no surface."""
        return self._image("depth", np.float32)

    def normals(self) -> NDArray[np.float32]:
        """(height, width, 3): unit normals in the world, on the eye's side; or zero."""
        return self._image("normals", np.float32, channels=(3,))

    def occluders(self) -> NDArray[np.int32]:
        """(height, width): the slot of each pixel's occluder, or -1."""
        return self._image("occluders", np.int32)

    def triangles(self) -> NDArray[np.int32]:
        """(height, width): the number of each pixel's triangle in its mesh, or -1."""
        return self._image("triangles", np.int32)

    def _rendered_lights(self) -> frozenset[LightId]:
        if self._lights is None:
            raise RuntimeError("the sensor has no image yet: call render() first")
        return self._lights

    def _borrow(self, name: str, dtype: type[np.generic], *arguments: object) -> NDArray[Any]:
        self._rendered_lights()
        first, count = c_void_p(), c_size_t()
        _c.call("sensor_" + name, self._sensor.handle, *arguments, byref(first), byref(count))
        return _c.borrow(first, count.value, dtype)

    def _layers(self) -> NDArray[np.uint32]:
        return self._borrow("mask", np.uint32).reshape(-1, *self._shape)

    def _image(self, name: str, dtype: type[np.generic], *arguments: object,
               channels: tuple[int, ...] = ()) -> NDArray[Any]:
        with self._sensor.lock:
            pixels = self._borrow(name, dtype, *arguments)
            if pixels.size == 0:
                raise RuntimeError(f"the last render was given its depth, so it found no {name}: "
                                   "render without a depth image")
            return pixels.reshape(*self._shape, *channels)[::-1].copy()
