"""Draws the street of energy.py in the colours of its yearly kWh: `picture.py OUT.png`."""

import sys

import matplotlib.pyplot as plt
import numpy as np
import trimesh
from energy import STREET, WEATHER, read_surfaces, yearly_kwh

import shadowvol as sv


def tiles_of(mesh, size):
    """Cuts a surface into triangles of about that size, and gives each as a surface."""
    for a, b, c in mesh.triangles:
        cuts = int(np.ceil(np.median(np.linalg.norm([b - a, c - b, a - c], axis=1)) / size))
        for i in range(cuts):
            for j in range(cuts - i):
                for steps in [[(0, 0), (1, 0), (0, 1)], [(1, 0), (1, 1), (0, 1)]][:cuts - i - j]:
                    corners = a + (np.array(steps) + (i, j)) @ [b - a, c - a] / cuts
                    yield trimesh.Trimesh(corners, [[0, 1, 2]], process=False)


def draw(path, tile_size=0.8):
    tiles = [tile for mesh in read_surfaces(STREET).values() for tile in tiles_of(mesh, tile_size)]
    per_square_metre = sum(yearly_kwh(tiles, WEATHER)) / [tile.area for tile in tiles]

    scene = sv.Scene()
    scene.add_occluder(scene.add_mesh([tile.vertices for tile in tiles]))
    view = scene.add_view(sv.View(sv.look_at([52, -72, 52], [1, -1.5, 2], [0, 0, 1]),
                                  sv.perspective(0.315, 1.6)))
    sensor = sv.Sensor(1920, 1200)
    sensor.render(scene, view)
    image = np.where(np.isfinite(sensor.depth()), per_square_metre[sensor.triangles()], np.nan)

    figure, axes = plt.subplots(figsize=(8, 4.4), layout="constrained")
    axes.set_axis_off()
    figure.colorbar(axes.imshow(image, cmap="inferno", vmin=0), shrink=0.8,
                    label="direct and diffuse kWh a square metre, in a year")
    figure.savefig(path, dpi=110)
    plt.close(figure)


if __name__ == "__main__":
    draw(sys.argv[1])
