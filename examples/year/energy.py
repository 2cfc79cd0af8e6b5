"""Each surface's direct and diffuse kWh in a year: `energy.py [MODEL]`.

The model is in metres, with +x east, +y north and +z up. The weather is pvlib's sample year.
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pvlib
import trimesh

import shadowvol as sv

STREET = Path(__file__).with_name("street.obj")
WEATHER = Path(pvlib.__file__).parent / "data" / "723170TYA.CSV"  # Greensboro, North Carolina.


def read_surfaces(model):
    return {mesh.metadata["node"]: mesh
            for mesh in trimesh.load_scene(model, split_objects=True, group_material=False).dump()}


def yearly_kwh(surfaces, weather_file):
    """The direct and the diffuse kWh on the front of each surface."""
    hours, site = pvlib.iotools.read_tmy3(weather_file, coerce_year=1990)
    middles = hours.index - pd.Timedelta("30min")  # Each row is for the hour that it ends.
    sun = pvlib.solarposition.get_solarposition(middles, site["latitude"], site["longitude"])
    high, around = np.radians(sun[["apparent_elevation", "azimuth"]].to_numpy().T)
    toward = np.c_[np.cos(high) * np.sin(around), np.cos(high) * np.cos(around), np.sin(high)]

    scene, query = sv.Scene(), sv.SunQuery()
    for mesh in surfaces:
        scene.add_occluder(scene.add_mesh(mesh.vertices, mesh.faces))
    direct = query.sum(scene, sv.Suns(toward, hours.dni * (high > 0) / 1000)).totals
    sky = query.sky(scene, sv.Sky([0, 0, 1])).totals
    return direct.front_projected_area, sky.front * sky.area * hours.dhi.sum() / 1000


if __name__ == "__main__":
    named = read_surfaces(sys.argv[1] if len(sys.argv) > 1 else STREET)
    kwh = np.column_stack(yearly_kwh(named.values(), WEATHER))
    table = pd.DataFrame(kwh, list(named), ["direct kWh", "diffuse kWh"])
    print(table.sort_index().round().astype(int).to_string())
