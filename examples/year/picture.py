"""Draws the street of energy.py in the colours of its yearly kWh: `picture.py OUT.png`."""

import sys

import matplotlib.pyplot as plt
import numpy as np
from energy import STREET, WEATHER, read_surfaces, read_weather

import shadowvol as sv


def tiles_of(mesh, size):
    """Cuts a surface into triangles of about that size."""
    for a, b, c in mesh.triangles:
        cuts = int(np.ceil(np.median(np.linalg.norm([b - a, c - b, a - c], axis=1)) / size))
        for i in range(cuts):
            for j in range(cuts - i):
                for steps in [[(0, 0), (1, 0), (0, 1)], [(1, 0), (1, 1), (0, 1)]][:cuts - i - j]:
                    yield a + (np.array(steps) + (i, j)) @ [b - a, c - a] / cuts


def draw(path, tile_size=0.35):
    tiles = [tile for mesh in read_surfaces(STREET).values() for tile in tiles_of(mesh, tile_size)]
    scene, query = sv.Scene(), sv.SunQuery()
    scene.add_occluder(scene.add_mesh(tiles))
    suns, diffuse = read_weather(WEATHER)
    direct = query.sum(scene, suns).triangles
    sky = query.sky(scene, sv.Sky([0, 0, 1], tolerance=0.01)).triangles
    per_square_metre = direct.front_projected_area / direct.area + diffuse * sky.front

    view = scene.add_view(sv.View(sv.look_at([52, -72, 52], [1, -1.5, 1.5], [0, 0, 1]),
                                  sv.perspective(0.325, 1.6)))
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
