"""Spreads a region's year over a Dask cluster. A larger one needs only another `Client`."""

import numpy as np
from distributed import Client, LocalCluster

import shadowvol as sv


def make_region(tiles=3, cells=12):
    """Hills around a lake, with an occluder for each tile of the height map."""
    y, x = np.mgrid[:tiles * cells + 1, :tiles * cells + 1]
    heights = 60 * np.sin(x / 3) * np.cos(y / 4)
    heights[heights < -50] = np.nan  # The survey has no data for water.
    scene, occluders = sv.Scene(), []
    for row, column in cells * np.array(list(np.ndindex(tiles, tiles))):
        tile = heights[row:row + cells + 1, column:column + cells + 1]
        mesh = scene.add_mesh(*sv.terrain(tile, spacing=30, origin=(30 * column, -30 * row)))
        occluders.append(scene.add_occluder(mesh))
    return scene, occluders


def make_year():
    """The hours of daylight at 45 degrees north, each with a weight of 1."""
    days = np.arange(0.5, 365 * 24) / 24
    declination, hour = 0.409 * np.sin(2 * np.pi * (days - 81) / 365), 2 * np.pi * (days - 0.5)
    polar, noonward = np.sin(declination), np.cos(declination) * np.cos(hour)
    toward = np.c_[-np.cos(declination) * np.sin(hour), (polar - noonward) / 2**0.5,
                   (polar + noonward) / 2**0.5]
    return sv.Suns(toward[toward[:, 2] > 0])


def sum_tile(scene, suns, tile):
    """The whole region casts, but only this tile is measured."""
    return sv.SunQuery(max_threads=1).sum(scene, suns, [tile])[tile]


def sum_region(client, scene, suns, tiles):
    """Each tile's sums. They are the same bits as one call for all the tiles gives."""
    shared = client.scatter([scene, suns], broadcast=True)  # Once for each worker.
    return client.gather([client.submit(sum_tile, *shared, tile) for tile in tiles])


def local_cluster():
    return LocalCluster(host="127.0.0.1", dashboard_address=None, threads_per_worker=1, n_workers=2,
                        scheduler_kwargs={"dashboard_address": "127.0.0.1:0", "dashboard": False})


if __name__ == "__main__":
    region, all_tiles = make_region()
    with local_cluster() as cluster, Client(cluster) as dask:
        for number, sums in enumerate(sum_region(dask, region, make_year(), all_tiles)):
            hours = sums.total.projected_area / sums.total.area
            print(f"tile {number}: {hours:.0f} hours of full sun")
