"""What MuJoCo draws to suit the camera, as more geoms: lines of a fixed width, and haze.

`cameras` is (states, 34), with rows from Listing.camera().
"""

from __future__ import annotations

import itertools
from typing import Any

import numpy as np

from . import _mujoco_records as mj
from ._arrays import Doubles
from ._mujoco_records import Records

SKY_SHARE = 0.7
"""The sky box stands at this share of the far plane's distance, and hides what is beyond."""

_CORNERS = np.array(list(itertools.product((-1.0, 1.0), repeat=3)))
_BOX_EDGES = _CORNERS[[(a, a | bit) for a in range(8) for bit in (1, 2, 4) if not a & bit], ]
_LINE_ENDS = np.array([[[0.0, 0, 0], [0, 0, 1]]])


def lines(geoms: Records, cameras: Doubles, pixels: tuple[int, int], line_width: float) -> Records:
    """Two triangles for each line. As in OpenGL, its width is measured along a row or a column."""
    kinds = geoms["type"][0]
    single, boxes = np.flatnonzero(kinds == mj.LINE), np.flatnonzero(kinds == mj.LINE_BOX)
    owners = np.concatenate([single, boxes.repeat(12)])
    local = np.concatenate([_LINE_ENDS.repeat(len(single), 0),
                            np.tile(_BOX_EDGES, (len(boxes), 1, 1))])
    owned = mj.whole(geoms).take(owners, axis=1).view(geoms.dtype)
    ends = owned["pos"][:, :, np.newaxis] + (
        local * owned["size"][:, :, np.newaxis]) @ owned["mat"].swapaxes(2, 3)
    widths = np.maximum(np.rint(
        line_width * np.where(owned["type"] == mj.LINE, owned["size"][..., 0], 1.5)), 1)

    # Everything from here on is (states, lines, ends, axes), and in the eye's space.
    axes = cameras[:, np.newaxis, :12].reshape(-1, 1, 3, 4)[..., :3]
    eye, lens = cameras[:, np.newaxis, np.newaxis, 12:15], cameras[:, np.newaxis, np.newaxis, 16:32]
    near = cameras[:, np.newaxis, np.newaxis, 32:33]
    ends = (ends - eye) @ axes.swapaxes(2, 3)
    depths, others = -ends[..., 2:], ends[:, :, ::-1]
    rise = np.maximum(-others[..., 2:] - depths, 1e-30)
    ends = ends + (others - ends) * np.clip((near - depths) / rise, 0, 1)
    weights = np.maximum(lens[..., 11:12] * ends[..., 2:] + lens[..., 15:], 1e-30)
    per_unit = lens[..., [0, 5]] * np.divide(pixels[::-1], 2) / weights
    run = np.abs(np.diff(ends[..., :2] * per_unit, axis=2))
    steep = run[..., 1] > run[..., 0]
    aside = np.zeros_like(ends)
    halves = widths[..., np.newaxis, np.newaxis] / 2
    aside[..., :2] = np.stack([steep, ~steep], -1) * halves / per_unit

    # Each triangle has one whole end of the line, and a corner of the other.
    aside *= [[1.0], [-1.0]]
    across, along = 2 * aside @ axes, (ends[:, :, ::-1] + aside[:, :, ::-1] - ends + aside) @ axes
    normals = np.cross(across, along)
    normals /= np.maximum(np.linalg.norm(normals, axis=-1, keepdims=True), 1e-300)
    triangles = mj.whole(owned).repeat(2, axis=1).view(geoms.dtype)
    triangles["type"], triangles["matid"] = mj.UNLIT_TRIANGLE, -1
    triangles["pos"] = ((ends - aside) @ axes + eye).reshape(len(geoms), -1, 3)
    triangles["mat"] = np.stack([across, along, normals], axis=-1).reshape(len(geoms), -1, 3, 3)
    return triangles


def haze(geoms: Records, cameras: Doubles, model: Any) -> Records:
    """A ring about the eye over the first endless plane, if there is one."""
    endless = (geoms["type"][0] == mj.PLANE) & ~geoms["size"][0, :, :2].any(axis=1)
    ring = mj.whole(geoms).take(np.flatnonzero(endless)[:1], axis=1).view(geoms.dtype)
    eye, up = cameras[:, np.newaxis, 12:15], ring["mat"][..., 2]
    height = np.maximum(((eye - ring["pos"]) * up).sum(-1), 0)
    ring["pos"] = eye - up * height[..., np.newaxis]
    ring["size"] = SKY_SHARE * cameras[:, np.newaxis, 33:]
    ring["size"][..., 2] = height
    ring["type"], ring["objtype"], ring["matid"], ring["category"] = mj.HAZE, 0, -1, mj.DECOR
    ring["rgba"] = [*model.vis.rgba.haze[:3], 0.999]  # Its mesh has the alpha that counts.
    return ring
