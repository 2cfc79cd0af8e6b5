"""What a scene holds, and the functions that make its matrices."""

from __future__ import annotations

import math
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal

import numpy as np
from numpy.typing import ArrayLike

from . import _c
from ._arrays import Doubles, doubles

if TYPE_CHECKING:
    from ._scene import MaterialId, MeshId, TextureId

ALL_LAYERS = 0xFFFFFFFF
"""A layer mask that matches every other."""

_WHITE = (1.0, 1.0, 1.0)

DepthConvention = Literal["minus_one_to_one", "zero_to_one", "one_to_zero", "one_to_minus_one"]
InstructionSet = Literal["automatic", "baseline", "avx2", "avx512"]


@dataclass(frozen=True, eq=False)
class Occluder:
    """An instance of a mesh that casts shadows. `Scene.add_occluder` describes the fields."""

    mesh: MeshId
    pose: ArrayLike = field(default_factory=lambda: np.eye(4))
    layers: int = ALL_LAYERS
    in_depth_buffer: bool = True
    material: MaterialId | None = None
    front_only: bool = False


@dataclass(frozen=True, eq=False)
class Material:
    """How a surface reflects light in `Sensor.colour`: the model of fixed-function OpenGL."""

    colour: ArrayLike = (0.8, 0.8, 0.8, 1.0)
    """Linear RGB or RGBA. Below an alpha of 1 it is blended over what is behind it."""
    emission: float = 0.0
    """The share of its colour that it shows with no light."""
    specular: float = 0.0
    """The brightness of its highlights."""
    shininess: float = 64.0
    """Their exponent."""
    texture: TextureId | None = None
    """It multiplies the lit colour."""
    texture_matrix: ArrayLike = field(default_factory=lambda: np.eye(4))
    """(4, 4), to the texture from the mesh's texcoords, or else from its positions."""


@dataclass(frozen=True, eq=False)
class Light:
    """A light. Make one with `directional`, `point` or `spot`. Angles are in radians.

    A light with a `radius` or an `angular_radius` gives soft shares and areas, while masks stay
    hard. It is blocked by the occluders whose `layers` share a bit with its own, so with 0
    it casts no shadow. Only `Sensor.colour` uses the fields from `colour` on.
    """

    position: ArrayLike
    """x, y, z, w: with w = 1 a position, and with w = 0 the direction toward the light."""
    range: float = math.inf
    axis: ArrayLike = (0.0, -1.0, 0.0)
    half_angle: float = math.pi
    radius: float = 0.0
    angular_radius: float = 0.0
    layers: int = ALL_LAYERS
    colour: ArrayLike = _WHITE
    specular: ArrayLike = _WHITE
    ambient: ArrayLike = (0.0, 0.0, 0.0)
    attenuation: ArrayLike = (1.0, 0.0, 0.0)
    """The constant, linear and quadratic terms of what a point or spot light is divided by."""
    spot_exponent: float = 0.0

    @staticmethod
    def directional(toward_light: ArrayLike, *, angular_radius: float = 0.0,
                    layers: int = ALL_LAYERS, colour: ArrayLike = _WHITE) -> Light:
        """A light at infinity. The Sun's `angular_radius` is 0.00465."""
        return Light(np.append(doubles("toward_light", toward_light, 3), 0.0),
                     angular_radius=angular_radius, layers=layers, colour=colour, specular=colour)

    @staticmethod
    def point(position: ArrayLike, *, range: float = math.inf, radius: float = 0.0,
              layers: int = ALL_LAYERS, colour: ArrayLike = _WHITE) -> Light:
        """A light that shines every way from a position."""
        return Light.spot(position, (0.0, -1.0, 0.0), math.pi, range=range, radius=radius,
                          layers=layers, colour=colour)

    @staticmethod
    def spot(position: ArrayLike, axis: ArrayLike, half_angle: float, *, range: float = math.inf,
             radius: float = 0.0, layers: int = ALL_LAYERS, colour: ArrayLike = _WHITE) -> Light:
        """A light that shines within `half_angle` of `axis`."""
        return Light(np.append(doubles("position", position, 3), 1.0), range, axis, half_angle,
                     radius, layers=layers, colour=colour, specular=colour)


@dataclass(frozen=True, eq=False)
class View:
    """A camera. It shows the occluders whose `layers` share a bit with its own."""

    pose: ArrayLike
    """(4, 4), from eye space to the world. The eye looks down -Z, with +Y up."""
    projection: ArrayLike
    """(4, 4), from eye space to clip space, as in OpenGL."""
    depth: DepthConvention = "minus_one_to_one"
    """Where `projection` puts the near and far planes."""
    layers: int = ALL_LAYERS
    ambient: ArrayLike = (0.2, 0.2, 0.2)
    """The light that reaches every surface. Only `Sensor.colour` uses this and the rest."""
    sky_colour: ArrayLike = (0.0, 0.0, 0.0)
    """What shows where there is no surface."""
    sky: TextureId | None = None
    """A cube texture to show there instead."""
    sky_matrix: ArrayLike = field(default_factory=lambda: np.eye(3))
    """(3, 3), from a direction in the world to one in `sky`."""
    sky_distance: float = math.inf
    """The sky hides the opaque surfaces that are further than this from the eye."""


def pose(position: ArrayLike = (0.0, 0.0, 0.0), rotation: ArrayLike | None = None,
         scale: ArrayLike = 1.0) -> Doubles:
    """Matrices (..., 4, 4) that scale, then rotate, then move.

    `position` is (..., 3), `rotation` (..., 3, 3), and `scale` a number or (..., 3).
    """
    place = doubles("position", position, "...", 3)
    turn = np.eye(3) if rotation is None else doubles("rotation", rotation, "...", 3, 3)
    sizes = doubles("scale", np.repeat(scale, 3) if np.ndim(scale) == 0 else scale, "...", 3)
    linear = turn * sizes[..., np.newaxis, :]
    result = np.zeros((*np.broadcast_shapes(place.shape[:-1], linear.shape[:-2]), 4, 4))
    result[..., :3, :3] = linear
    result[..., :3, 3] = place
    result[..., 3, 3] = 1.0
    return result


def look_at(eye: ArrayLike, target: ArrayLike, up: ArrayLike = (0.0, 1.0, 0.0)) -> Doubles:
    """The pose of a camera at `eye` whose -Z axis points at `target`."""
    result = np.empty((4, 4), order="F")
    _c.call("look_at", _c.address(doubles("eye", eye, 3)), _c.address(doubles("target", target, 3)),
            _c.address(doubles("up", up, 3)), _c.address(result))
    return result


def perspective(fov_y: float = math.pi / 4, aspect: float = 1.0, z_near: float = 0.1,
                z_far: float = math.inf, depth: DepthConvention = "minus_one_to_one") -> Doubles:
    """A projection that looks down -Z. `fov_y` is in radians, and `aspect` is width over height."""
    result = np.empty((4, 4), order="F")
    lens = _c.struct(_c.lens, fov_y=fov_y, aspect=aspect, z_near=z_near, z_far=z_far, depth=depth)
    _c.call("perspective", lens, _c.address(result))
    return result
