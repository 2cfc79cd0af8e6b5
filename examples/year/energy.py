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


def read_weather(tmy3_file):
    """Each hour's sun, weighted by its direct kWh a square metre; and the year's diffuse kWh."""
    hours, site = pvlib.iotools.read_tmy3(tmy3_file, coerce_year=1990)
    middles = hours.index - pd.Timedelta("30min")  # Each row is for the hour that it ends.
    sun = pvlib.solarposition.get_solarposition(middles, site["latitude"], site["longitude"])
    high, around = np.radians(sun[["apparent_elevation", "azimuth"]].to_numpy().T)
    toward = np.c_[np.cos(high) * np.sin(around), np.cos(high) * np.cos(around), np.sin(high)]
    return sv.Suns(toward, hours.dni * (high > 0) / 1000), hours.dhi.sum() / 1000


def yearly_kwh(surfaces, suns, diffuse):
    """The direct and the diffuse kWh on the front of each surface."""
    scene, query = sv.Scene(), sv.SunQuery()
    for mesh in surfaces:
        scene.add_occluder(scene.add_mesh(mesh.vertices, mesh.faces))
    sky = query.sky(scene, sv.Sky([0, 0, 1])).totals
    return query.sum(scene, suns).totals.front_projected_area, diffuse * sky.front * sky.area


if __name__ == "__main__":
    named = read_surfaces(sys.argv[1] if len(sys.argv) > 1 else STREET)
    kwh = np.column_stack(yearly_kwh(named.values(), *read_weather(WEATHER)))
    table = pd.DataFrame(kwh, list(named), ["direct kWh", "diffuse kWh"])
    print(table.sort_index().round().astype(int).to_string())
