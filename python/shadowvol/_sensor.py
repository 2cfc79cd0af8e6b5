"""The camera."""

from __future__ import annotations

from ctypes import byref, c_size_t, c_void_p, sizeof, string_at
from typing import Any, Collection, Iterable, Literal, Mapping, NamedTuple, Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _arrays, _c
from ._scene import LightId, OccluderId, Scene, ViewId, c_id, c_light, c_view, frame_of
from ._values import InstructionSet, Light, View

# As in <shadowvol/sensor.hpp>. They are checked here too, before any image is allocated.
_MAX_BATCH_STATES = 65_536
_MAX_BATCH_PIXELS = 2**30


class BatchImages(NamedTuple):
    """The images of N states. Each is as the sensor's of that name, or None if not asked for."""

    colour: NDArray[np.uint8] | None
    """(N, height, width, 3)."""
    depth: NDArray[np.float32] | None
    """(N, height, width)."""
    occluders: NDArray[np.int32] | None
    """(N, height, width)."""


class PackedStates(NamedTuple):
    """A batch as C takes it. The arrays are contiguous, and state by state."""

    views: NDArray[Any]
    occluders: bytes
    poses: _arrays.Doubles
    """Each is transposed."""
    lights: bytes
    light_values: NDArray[Any]


def records(kind: Any, structs: Iterable[Any]) -> NDArray[Any]:
    """What _c.struct() gave, as a structured array that is safe to copy and index."""
    joined = bytearray().join(string_at(each, sizeof(kind)) for each in structs)
    return np.frombuffer(joined, np.dtype(kind))


def check_batch(states: int, shape: tuple[int, int]) -> None:
    if states > _MAX_BATCH_STATES or states * shape[0] * shape[1] > _MAX_BATCH_PIXELS:
        raise ValueError(f"the batch has {states} states of {shape[1]}x{shape[0]} pixels, over the "
                         f"limit of {_MAX_BATCH_STATES} states or {_MAX_BATCH_PIXELS} pixels in "
                         "all: split it")


def render_packed(sensor: Sensor, scene: Scene, states: PackedStates, images: BatchImages) -> None:
    """Fills contiguous images."""
    count, frame = len(states.views), frame_of(scene)
    colour, depth, slots = (None if image is None else image.ctypes.data for image in images)
    batch = _c.batch(
        sizeof(_c.batch), count, states.views.ctypes.data, states.occluders,
        len(states.occluders) // sizeof(_c.Id), states.poses.ctypes.data, states.lights,
        len(states.lights) // sizeof(_c.Id), states.light_values.ctypes.data, True, colour, depth,
        slots, count * sensor.shape[0] * sensor.shape[1])
    with sensor._sensor.lock:
        _c.call("sensor_render_batch", sensor._sensor.handle, frame.handle, byref(batch))
        sensor._lights = None


class Sensor:
    """A camera that tells which lights reach each pixel, and can colour them.

    Call `render`, then fetch the images that you need. Each is a new array, top row first.

    `depth_bias` is how far surfaces are pulled toward the eye, in steps of the depth image.
    `disc_tolerance` is the error allowed in `shares`. `max_threads` is 0 for one a core.

    `colour` and `barycentrics` have `render` make those images too. The colour is antialiased
    with 1, 4, 9 or 16 `samples` a pixel, and is encoded for a screen if `srgb`.
    """

    def __init__(self, width: int = 640, height: int = 480, *, max_threads: int = 0,
                 depth_bias: float | None = None, disc_tolerance: float | None = None,
                 instruction_set: InstructionSet = "automatic", colour: bool = False,
                 samples: int = 1, srgb: bool = False, barycentrics: bool = False) -> None:
        config = _c.struct(_c.sensor_config, width=width, height=height, max_threads=max_threads,
                           depth_bias=depth_bias, disc_tolerance=disc_tolerance,
                           instruction_set=instruction_set, colour=colour, samples=samples,
                           srgb=srgb, barycentrics=barycentrics)
        self._unmade = {name for name, made in [("colour", colour), ("barycentrics", barycentrics)]
                        if not made}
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
        axis, with 0, infinity or the far plane's distance for no surface. Window depth is what an
        OpenGL depth buffer holds.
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

    def render_batch(self, scene: Scene, views: Sequence[View],
                     occluders: Iterable[OccluderId] = (), poses: ArrayLike | None = None,
                     lights: Mapping[LightId, Sequence[Light]] | None = None, *,
                     images: Collection[str] = BatchImages._fields) -> BatchImages:
        """Renders N states of a scene, spread over the threads. The scene does not change.

        A state has one of the `views`, its own row of the (N, K, 4, 4) `poses` for K `occluders`,
        and its own value of each of the `lights`. Only the `images` that are named are made. There
        may be 65,536 states, with 2**30 pixels in all. The sensor keeps no image of its own.
        """
        count, lights = len(views), lights or {}
        check_batch(count, self._shape)
        if isinstance(images, str) or not set(images) <= set(BatchImages._fields):
            raise ValueError(f"images is {images!r}: give a list of some of {BatchImages._fields}")
        ids = [bytes(c_id(OccluderId, each)) for each in occluders]
        poses = np.empty((count, 0, 4, 4)) if poses is None else poses
        columns = _arrays.numbers("poses", poses, count, len(ids), 4, 4).swapaxes(2, 3)
        for light, values in lights.items():
            if len(values) != count:
                raise ValueError(f"lights holds {len(values)} values for {light}: "
                                 f"give one for each of the {count} views")
        states = PackedStates(
            records(_c.view, map(c_view, views)), b"".join(ids), _arrays.packed(columns),
            b"".join(bytes(c_id(LightId, each)) for each in lights),
            records(_c.light, (c_light(each) for state in zip(*lights.values()) for each in state)))
        shape = (count, *self._shape)
        result = BatchImages(np.empty((*shape, 3), np.uint8) if "colour" in images else None,
                             np.empty(shape, np.float32) if "depth" in images else None,
                             np.empty(shape, np.int32) if "occluders" in images else None)
        render_packed(self, scene, states, result)
        return result

    def colour(self) -> NDArray[np.uint8]:
        """(height, width, 3): red, green and blue."""
        return self._image("colour", np.uint8, channels=(3,))

    def barycentrics(self) -> NDArray[np.float32]:
        """(height, width, 2): the weights of the second and third corners of `triangles`."""
        return self._image("barycentrics", np.float32, channels=(2,))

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
        if name in self._unmade:
            raise RuntimeError(f"this sensor makes no {name}: make one with Sensor({name}=True)")
        with self._sensor.lock:
            pixels = self._borrow(name, dtype, *arguments)
            if pixels.size == 0:
                raise RuntimeError(f"the last render was given its depth, so it found no {name}: "
                                   "render without a depth image")
            return pixels.reshape(*self._shape, *channels)[::-1].copy()
