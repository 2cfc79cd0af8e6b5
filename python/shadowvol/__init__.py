"""Shadows that match ray casting on any triangle soup, on the CPU.

Build a `Scene`. Then take images of it with a `Sensor`, find the light at points with a
`PointQuery`, measure lit areas with an `AreaQuery`, or cast rays with a `RayQuery`.
A `SunQuery` sums a year of suns, and views the sky. `shadowvol.mujoco` mirrors a MuJoCo model.
"""

from ._areas import AreaArrays, LitArea, OccluderAreas, SceneAreas, TriangleAreas
from ._queries import AreaQuery, PointQuery
from ._rays import RayHits, RayQuery
from ._scene import LightId, MaterialId, MeshId, MeshReport, OccluderId, Scene, TextureId, ViewId
from ._sensor import BatchImages, Sensor
from ._suns import OccluderViews, PointSums, Sky, SkyView, SkyViews, SunQuery, Suns, ViewArrays
from ._terrain import terrain
from ._values import ALL_LAYERS, Light, Material, Occluder, View, look_at, perspective, pose

__all__ = [
    "ALL_LAYERS", "AreaArrays", "AreaQuery", "BatchImages", "Light", "LightId", "LitArea",
    "Material", "MaterialId", "MeshId", "MeshReport", "Occluder", "OccluderAreas", "OccluderId",
    "OccluderViews", "PointQuery", "PointSums", "RayHits", "RayQuery", "Scene", "SceneAreas",
    "Sensor", "Sky", "SkyView", "SkyViews", "SunQuery", "Suns", "TextureId", "TriangleAreas",
    "View", "ViewArrays", "ViewId", "look_at", "perspective", "pose", "terrain",
]
