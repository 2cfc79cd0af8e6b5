"""Meshes of MuJoCo's shapes. All face outward, and round ones have its own vertices."""

from __future__ import annotations

import math
from typing import Any, Dict

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._arrays import Doubles

Mesh = Dict[str, Any]
"""The arguments of Scene.add_mesh()."""


def _quads(corners: NDArray[Any]) -> NDArray[Any]:
    return corners[..., [0, 1, 2, 0, 2, 3]].reshape(-1, 3)


def _grid(points: Doubles) -> Mesh:
    """The surface through (rows, columns, 3) points. Welding closes any seams and poles."""
    n = np.arange(points.size // 3).reshape(points.shape[:2])
    corners = np.stack([n[:-1, :-1], n[:-1, 1:], n[1:, 1:], n[1:, :-1]], axis=-1)
    return {"vertices": points.reshape(-1, 3), "triangles": _quads(corners)}


def _lathe(profile: ArrayLike, slices: int) -> Mesh:
    """A row of `profile` is a radius and a height, the same of the normal there, and then v.

    u runs once around. Where v is NaN, the row is of a flat end, which has the whole image.
    """
    rows, u = np.asarray(profile, np.float64), np.arange(slices + 1) / slices
    turn = u % 1 * 2 * math.pi

    def sweep(radii: Doubles, heights: Doubles) -> Doubles:
        x, y = np.outer(radii, np.cos(turn)), np.outer(radii, np.sin(turn))
        return np.stack([x, y, np.broadcast_to(heights[:, np.newaxis], x.shape)], axis=-1)

    points, v = sweep(rows[:, 0], rows[:, 1]), rows[:, 4:]
    around = np.stack(np.broadcast_arrays(u, v), axis=-1)
    return {**_grid(points), "normals": sweep(rows[:, 2], rows[:, 3]),
            "texcoords": np.where(np.isnan(v)[..., np.newaxis], (points[..., :2] + 1) / 2, around)}


def _dome_profile(side: int, centre: float, stacks: int) -> Doubles:
    """Half a circle of radius 1, from the bottom up. `side` is 1 for the top half, or -1."""
    angles = np.linspace(0.0, math.pi / 2, max(stacks // 2, 1) + 1)
    radii, heights = np.sin(angles[::-1]), side * np.sin(angles)
    rows = np.stack([radii, side * centre + heights, radii, heights], axis=-1)[::side]
    return np.column_stack([rows, np.linspace(1, 0, len(rows))])


def _tube_profile(half_length: float) -> list[list[float]]:
    return [[1, -half_length, 1, 0, 1], [1, half_length, 1, 0, 0]]


def _end_profile(side: int, height: float) -> list[list[float]]:
    return [[1, height, 0, side, math.nan], [0, height, 0, side, math.nan]][::side]


def sphere(slices: int, stacks: int) -> Mesh:
    rows = np.vstack([_dome_profile(-1, 0.0, stacks)[:-1], _dome_profile(1, 0.0, stacks)])
    rows[:, 4] = np.linspace(1, 0, len(rows))
    return _lathe(rows, slices)


def capsule(half_length: float, slices: int, stacks: int) -> Mesh:
    """Of radius 1."""
    return _lathe(np.vstack([_dome_profile(-1, half_length, stacks), _tube_profile(half_length),
                             _dome_profile(1, half_length, stacks)]), slices)


def dome(side: int, slices: int, stacks: int) -> Mesh:
    """A capsule's end, about (0, 0, side)."""
    return _lathe(_dome_profile(side, 1.0, stacks), slices)


def tube(slices: int) -> Mesh:
    return _lathe(_tube_profile(1), slices)


def cylinder(slices: int) -> Mesh:
    return _lathe(_end_profile(-1, -1) + _tube_profile(1) + _end_profile(1, 1), slices)


def cone(side: int, slices: int) -> Mesh:
    """From a base of radius 1 about the origin, to a tip at (0, 0, side)."""
    base = _end_profile(-side, 0)[::side]
    rows: list[list[float]] = [*base, [1, 0, 1, side, 1], [0, side, 1, side, 0]]
    return _lathe(rows[::side], slices)


def box() -> Mesh:
    corners = np.array([[x, y, z] for z in (-1.0, 1.0) for y in (-1, 1) for x in (-1, 1)])
    faces = corners[[[0, 4, 6, 2], [1, 3, 7, 5], [0, 1, 5, 4], [2, 6, 7, 3], [0, 2, 3, 1],
                     [4, 5, 7, 6]], :]
    across = np.array([np.delete(face, i // 2, axis=1) for i, face in enumerate(faces)])
    return {"vertices": faces, "triangles": _quads(np.arange(24).reshape(6, 4)),
            "texcoords": (across * [1, -1] + 1) / 2}


def plane() -> Mesh:
    return _grid(np.array([[[-1.0, -1, 0], [1, -1, 0]], [[-1, 1, 0], [1, 1, 0]]]))


def underside() -> Mesh:
    """A plane that is seen from below, which MuJoCo lights as it does the top."""
    top = plane()
    return {**top, "triangles": top["triangles"][:, ::-1], "normals": [[0, 0, 1]] * 4}


def triangle() -> Mesh:
    return {"vertices": [[0.0, 0, 0], [1, 0, 0], [0, 1, 0]], "texcoords": [[0, 1], [1, 1], [0, 0]]}


def haze(width: float, slices: int) -> Mesh:
    """A ring that leans out from the floor to eye level, and is opaque only part of the way up."""
    slope = math.atan2(1, width)
    opaque = math.sqrt(0.5) * width * math.sin(slope) / math.sin(0.75 * math.pi - slope)
    ring = _lathe([[1 - width * (1 - z), z, 0, 0, 0] for z in (0, opaque, 1)], slices)
    colours = np.repeat([[1, 1, 1, 0], [1, 1, 1, 1], [1, 1, 1, 0]], slices + 1, axis=0)
    return {**ring, "normals": None, "colours": colours}


def height_field(model: Any, number: int) -> Mesh:
    rows, columns = model.hfield_nrow[number], model.hfield_ncol[number]
    half_x, half_y, top, base = model.hfield_size[number]
    heights = model.hfield_data[model.hfield_adr[number]:][:rows * columns].reshape(rows, columns)
    x, y = np.meshgrid(np.linspace(-half_x, half_x, columns), np.linspace(-half_y, half_y, rows))
    # One more ring of points makes the walls, and a second meets beneath the centre.
    x, y = (np.pad(np.pad(axis, 1, mode="edge"), 1) for axis in (x, y))
    return _grid(np.stack([x, y, np.pad(heights * top, 2, constant_values=-base)], axis=-1))


def asset(model: Any, number: int) -> Mesh:
    """One of the model's meshes, whose normals and texcoords have indices of their own."""
    start = model.mesh_faceadr[number]
    faces = slice(start, start + model.mesh_facenum[number])
    points, corners = model.mesh_vert[model.mesh_vertadr[number]:], model.mesh_face[faces]
    normals = model.mesh_normal[model.mesh_normaladr[number]:]
    of_normals = model.mesh_facenormal[faces]
    textured = model.mesh_texcoordadr[number] >= 0
    if not textured:
        # MuJoCo keeps a crease where a normal is far from its face's.
        at = points[corners].astype(np.float64)
        flat = np.cross(at[:, 1] - at[:, 0], at[:, 2] - at[:, 0])
        flat /= np.maximum(np.linalg.norm(flat, axis=1, keepdims=True), 1e-300)
        creased = np.einsum("tcx,tx->tc", normals[of_normals], flat) < 0.8
        own = model.mesh_normalnum[number] + np.arange(len(flat))[:, np.newaxis]
        normals = np.vstack([normals[:model.mesh_normalnum[number]], flat])
        of_normals = np.where(creased, own, of_normals)

    # A vertex is made of each combination of indices that occurs.
    vertex = corners.ravel().astype(np.int64)
    for indices in [of_normals, model.mesh_facetexcoord[faces]][:1 + int(textured)]:
        _, first, vertex = np.unique(vertex << 32 | indices.ravel(), True, True)
    mesh = {"vertices": points[corners.ravel()[first]], "triangles": vertex.reshape(-1, 3),
            "normals": normals[of_normals.ravel()[first]]}
    if textured:
        texcoords = model.mesh_texcoord[model.mesh_texcoordadr[number]:]
        mesh["texcoords"] = texcoords[model.mesh_facetexcoord[faces].ravel()[first]]
    return mesh


def convex_hull(model: Any, number: int) -> Mesh:
    graph = model.mesh_graph[model.mesh_graphadr[number]:]
    vertices, faces = graph[:2]
    corners = graph[2 + 3 * vertices + 3 * faces:][:3 * faces]
    return {"vertices": model.mesh_vert[model.mesh_vertadr[number]:][corners]}


def skin(model: Any, scene: Any, number: int) -> Mesh:
    """As the MjvScene has it now, in the world."""
    first, count = model.skin_vertadr[number], model.skin_vertnum[number]
    texcoords = model.skin_texcoordadr[number]
    return {"vertices": scene.skinvert.reshape(-1, 3)[first:][:count], "weld": False,
            "normals": scene.skinnormal.reshape(-1, 3)[first:][:count],
            "triangles": model.skin_face[model.skin_faceadr[number]:][:model.skin_facenum[number]],
            "texcoords": model.skin_texcoord[texcoords:][:count] if texcoords >= 0 else None}


def flex(model: Any, scene: Any, number: int) -> Mesh:
    """Likewise, for a flex's faces."""
    first = 3 * scene.flexfaceadr[number]
    corners = slice(first, first + 3 * scene.flexfaceused[number])
    textured = model.flex_texcoordadr[number] >= 0
    return {"vertices": scene.flexface.reshape(-1, 3)[corners], "weld": False,
            "normals": scene.flexnormal.reshape(-1, 3)[corners],
            "texcoords": scene.flextexcoord.reshape(-1, 2)[corners] if textured else None}
