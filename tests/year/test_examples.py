"""The examples of a year. They need pvlib, trimesh, Matplotlib and Dask: `./run year test`."""

import inspect
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pvlib
import pytest
import trimesh
from distributed import Client
from matplotlib.image import imread

import shadowvol as sv

ROOT = Path(__file__).resolve().parents[2]
EXAMPLES = ROOT / "examples" / "year"
sys.path.insert(0, str(EXAMPLES))

import energy  # noqa: E402
import picture  # noqa: E402
import region  # noqa: E402


@pytest.mark.parametrize("tilt, azimuth", [(30, 180), (90, 100)])
def test_an_open_panel_gets_what_pvlib_says(tilt: float, azimuth: float) -> None:
    panel = trimesh.Trimesh([[0, 0, 0], [2, 0, 0], [0, 1, 0]], [[0, 1, 2]])
    panel.apply_transform(trimesh.transformations.euler_matrix(*np.radians([-tilt, 0, -azimuth])))
    hours, site = pvlib.iotools.read_tmy3(energy.WEATHER, coerce_year=1990)
    hours.index -= pd.Timedelta("30min")
    sun = pvlib.solarposition.get_solarposition(hours.index, site["latitude"], site["longitude"])
    plane = pvlib.irradiance.get_total_irradiance(
        tilt, azimuth, sun.apparent_zenith, sun.azimuth, hours.dni * (sun.apparent_zenith < 90),
        hours.ghi, hours.dhi).sum() / 1000
    direct, diffuse = energy.yearly_kwh([panel], *energy.read_weather(energy.WEATHER))
    assert direct[0] == pytest.approx(plane.poa_direct, rel=0.001)
    assert diffuse[0] == pytest.approx(plane.poa_sky_diffuse, rel=1e-5)


def test_the_manual_has_the_example_and_what_it_prints() -> None:
    manual = (ROOT / "docs" / "suns.md").read_text()
    assert all(inspect.getsource(f) in manual for f in (energy.read_weather, energy.yearly_kwh))
    printed = subprocess.run([sys.executable, EXAMPLES / "energy.py"], check=True, text=True,
                             capture_output=True).stdout.splitlines()[1:]
    assert len(printed) == 7
    rows = {words[0]: words[1:] for words in map(str.split, manual.splitlines()) if words}
    for name, *kwh in map(str.split, printed):
        np.testing.assert_allclose(np.array(kwh, float), np.array(rows[name], float), rtol=0.002)


def test_the_picture_is_drawn(tmp_path: Path) -> None:
    picture.draw(tmp_path / "street.png", tile_size=20)
    assert imread(tmp_path / "street.png")[300, 400, 2] < 0.9  # The ground is not white.


def test_a_cluster_gets_the_sums_that_one_process_does() -> None:
    scene, tiles = region.make_region(tiles=2, cells=10)
    suns = region.make_year()
    with region.local_cluster() as cluster, Client(cluster) as client:
        spread = region.sum_region(client, scene, suns, tiles)
    whole = sv.SunQuery().sum(scene, suns)
    assert whole.totals.projected_area.min() > 0 and len(whole.triangles.area) < 4 * 200
    for tile, sums in zip(tiles, spread, strict=True):
        np.testing.assert_equal(vars(sums.total), vars(whole[tile].total))
        np.testing.assert_equal(vars(sums.triangles), vars(whole[tile].triangles))
