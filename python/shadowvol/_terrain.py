"""Meshes from height maps."""

from __future__ import annotations

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._arrays import Doubles, doubles, numbers


def terrain(heights: ArrayLike, spacing: ArrayLike = 1.0,
            origin: ArrayLike = (0.0, 0.0)) -> tuple[Doubles, NDArray[np.intp]]:
    """The vertices and triangles of a height map, for `Scene.add_mesh`. Fronts face up, to +z.

    `heights` is (rows, columns), with the top row first as in an image: x grows along a row, and y
    falls from row to row. `origin` is the x and y of the first height, and `spacing` the distance
    between heights: one for both, or one for x and one for y. NaN or a mask marks no data.

    There is a vertex for every height, so `vertices.reshape(rows, columns, 3)` is the grid. A cell
    has two triangles, or one if a corner has no data.
    """
    grid = numbers("heights", np.asarray(heights), "N", "N").astype(np.float64)
    if isinstance(heights, np.ma.MaskedArray):
        grid[np.broadcast_to(heights.mask, grid.shape)] = np.nan
    if np.isinf(grid).any():
        row, column = np.argwhere(np.isinf(grid))[0]
        raise ValueError(f"heights[{row}, {column}] is {grid[row, column]}: "
                         "give a finite height, or NaN for no data")
    steps = doubles("spacing", np.repeat(spacing, 2) if np.ndim(spacing) == 0 else spacing, 2)
    if not (np.isfinite(steps) & (steps > 0)).all():
        raise ValueError(f"spacing is {spacing!s}: give positive distances")
    first = doubles("origin", origin, 2)
    if not np.isfinite(first).all():
        raise ValueError(f"origin is {origin!s}: give finite numbers")

    rows, columns = np.indices(grid.shape)
    vertices = np.stack([first[0] + steps[0] * columns, first[1] - steps[1] * rows, grid], axis=-1)

    known = ~np.isnan(grid.ravel())
    number = np.arange(grid.size).reshape(grid.shape)
    # Each cell's corners, anticlockwise from the top left.
    cells = np.stack([number[:-1, :-1], number[1:, :-1], number[1:, 1:], number[:-1, 1:]], axis=-1)
    cells = cells.reshape(-1, 4)
    # A cell is cut from its first corner to its third, unless one of those has no data.
    other_way = ~(known[cells[:, 0]] & known[cells[:, 2]])
    cells[other_way] = np.roll(cells[other_way], 1, axis=1)
    triangles = cells[:, [0, 1, 2, 0, 2, 3]].reshape(-1, 3)
    return vertices.reshape(-1, 3), triangles[known[triangles].all(axis=1)]
