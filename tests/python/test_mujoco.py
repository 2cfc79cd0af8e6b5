"""MujocoScene against MuJoCo's own rays and cameras. Run it by `./run mujoco`."""

import copy
import os
import subprocess
import sys
from pathlib import Path

import mujoco
import numpy as np
import pytest
from numpy.testing import assert_allclose
from PIL import Image

import shadowvol as sv
from shadowvol.mujoco import MujocoScene

EXAMPLE = Path(__file__).parents[2] / "examples/mujoco"
EVERY_KIND = """
<mujoco>
  <asset>
    <hfield name="hills" nrow="3" ncol="4" size=".9 .6 .5 .2" elevation="0 3 1 0 2 0 5 1 4 1 0 0"/>
    <mesh name="wedge" vertex="0 0 0  .9 0 0  0 .6 0  0 0 .8"/>
    <material name="clear" rgba="1 1 1 0"/>
  </asset>
  <worldbody>
    <light name="sun" directional="true" dir=".5 .2 -1"/>
    <light name="lamp" pos="1 -1 3" dir="-.2 .3 -1" cutoff="35"/>
    <camera name="plain" pos="0 -4 4" euler="45 0 0" fovy="50"/>
    <camera name="flat" pos="0 -4 4" euler="45 0 0" projection="orthographic" fovy="5"/>
    <camera name="lens" pos="0 -4 4" euler="45 0 0" resolution="80 60" sensorsize=".008 .006"
            focal=".007 .006" principal=".001 .0005"/>
    <geom type="plane" size="0 0 1"/>
    <geom type="sphere" size="2" group="3"/>
    <geom type="box" size="2 2 2" material="clear"/>
    <geom type="hfield" hfield="hills" pos="-1.3 -.8 .4"/>
    <geom type="mesh" mesh="wedge" pos="1 -1.3 .3" euler="10 20 30"/>
    <geom type="sphere" size=".4" pos="0 0 .8"/>
    <geom type="capsule" size=".2 .5" pos="1.4 .3 .8" euler="50 30 0"/>
    <geom type="ellipsoid" size=".6 .3 .2" pos="-1.4 .9 .8" euler="0 30 40"/>
    <geom type="cylinder" size=".3 .5" pos="0 1.5 .8" euler="20 60 0"/>
    <geom type="box" size=".2 .3 .4" pos="1.6 1.6 .8" euler="10 20 30"/>
  </worldbody>
</mujoco>"""


def cast(model: mujoco.MjModel, data: mujoco.MjData, start: np.ndarray,
         direction: np.ndarray) -> tuple[int, float]:
    geom, groups = np.zeros(1, np.int32), np.uint8([1, 1, 1, 0, 0, 0])
    distance = mujoco.mj_ray(model, data, start, direction, groups, 1, -1, geom)
    return int(geom[0]), distance


def load(xml: str) -> tuple[mujoco.MjModel, mujoco.MjData]:
    model = mujoco.MjModel.from_xml_string(xml)
    data = mujoco.MjData(model)
    mujoco.mj_forward(model, data)
    return model, data


def camera_rays(model: mujoco.MjModel, data: mujoco.MjData, name: str) -> np.ndarray:
    """(60, 80, 2, 3): each pixel's start and direction, from the frustum that MuJoCo would draw."""
    drawn, camera = mujoco.MjvScene(model, 100), mujoco.MjvCamera()
    camera.type, camera.fixedcamid = mujoco.mjtCamera.mjCAMERA_FIXED, model.camera(name).id
    mujoco.mjv_updateCamera(model, data, camera, drawn)
    eye = mujoco.mjv_averageCamera(*drawn.camera)
    height = eye.frustum_top - eye.frustum_bottom
    width = 2 * eye.frustum_width or height * 80 / 60
    rows, columns = np.mgrid[:60, :80][..., np.newaxis] + 0.5
    across = (eye.frustum_center + (columns / 80 - 0.5) * width) * np.cross(eye.forward, eye.up)
    across += (eye.frustum_top - rows / 60 * height) * eye.up
    ray = ((eye.pos + across, eye.forward) if eye.orthographic else
           (eye.pos, eye.forward + across / eye.frustum_near))
    return np.stack(np.broadcast_arrays(*ray), axis=2)


@pytest.mark.parametrize("camera", ["plain", "flat", "lens"])
def test_images_match_its_rays(camera: str) -> None:
    model, data = load(EVERY_KIND)
    scene, sensor = MujocoScene(model, data, segments=128), sv.Sensor(80, 60)
    sensor.render(scene, scene.add_camera(camera, 80 / 60))
    geoms, depth, lit = np.zeros((60, 80), int), np.zeros((60, 80)), np.zeros((2, 60, 80), bool)
    rays = camera_rays(model, data, camera)
    for pixel in np.ndindex(60, 80):
        start, direction = rays[pixel]
        geoms[pixel], depth[pixel] = cast(model, data, start, direction)
        point = start + direction * (depth[pixel] - 1e-5)
        lit[0][pixel] = cast(model, data, point, -data.light_xdir[0])[0] < 0
        to_lamp = data.light_xpos[1] - point
        in_cone = -to_lamp @ data.light_xdir[1] > np.linalg.norm(to_lamp) * np.cos(np.radians(35))
        lit[1][pixel] = in_cone and cast(model, data, point, to_lamp)[0] < 0

    assert set(geoms.flat) == {0, *range(3, 10)}
    same = scene.geom_image(sensor) == geoms
    assert np.count_nonzero(~same) <= 3
    assert_allclose(sensor.depth()[same], depth[same], atol=0.02)
    for name, expected in zip(["sun", "lamp"], lit):
        assert np.count_nonzero(sensor.lit(scene.lights[name]) != expected) <= 10


def test_data_without_poses_is_refused() -> None:
    model = mujoco.MjModel.from_xml_string(EVERY_KIND)
    with pytest.raises(ValueError, match="mj_forward"):
        MujocoScene(model, mujoco.MjData(model))


def test_the_example_without_gl(tmp_path: Path) -> None:
    rows = subprocess.check_output([sys.executable, EXAMPLE / "rover.py"], cwd=tmp_path,
                                   env={**os.environ, "MUJOCO_GL": "disable"}).splitlines()
    shares = np.loadtxt(rows[1:], delimiter=",")[:, 1]
    picture = np.asarray(Image.open(tmp_path / "mujoco-camera.png"))
    assert picture.shape == (480, 640, 3)
    assert len(np.unique(picture[..., 0])) > 100

    model, data = load((EXAMPLE / "rover.xml").read_text())
    data.ctrl[:] = 4
    panel = data.geom("panel")
    spots = np.random.default_rng(1).uniform([-1, -1, 1.01], [1, 1, 1.01], (3000, 3))
    for share in shares:
        mujoco.mj_step(model, data, nstep=100)
        points = panel.xpos + (spots * model.geom("panel").size) @ panel.xmat.reshape(3, 3).T
        reached = [cast(model, data, point, -data.light_xdir[0])[0] < 0 for point in points]
        assert share == pytest.approx(np.mean(reached), abs=0.03)
    assert shares[0] > 0.8 > 0.6 > shares[-1]


def test_a_rangefinder_sees_geoms_but_no_site_or_tendon() -> None:
    model, data = load("""
        <mujoco>
          <worldbody>
            <site name="lidar" pos="0 0 2"/> <site pos="0 0 1" size=".2"/>
            <site name="a" pos="-1 0 .5"/> <body pos="1 0 .5"><site name="b"/></body>
            <geom type="box" size=".1 .1 .1" pos="3 0 0"/> <geom type="plane" size="5 5 1"/>
          </worldbody>
          <tendon><spatial width=".05"><site site="a"/><site site="b"/></spatial></tendon>
        </mujoco>""")
    scene, rays, down = MujocoScene(model, data), sv.RayQuery(), np.array([0.0, 0, -1])
    hits = rays.cast(scene, data.site_xpos[0], [down])
    geom, distance = cast(model, data, data.site_xpos[0], down)
    assert (scene.geom_numbers(hits.occluder)[0], geom) == (1, 1)
    assert hits.distance[0] == pytest.approx(distance)
    assert not rays.blocked(copy.deepcopy(scene), data.site_xpos[0], [0, 0, 0])
    assert rays.blocked(scene, data.site_xpos[0], [0, 0, 0], layers=sv.ALL_LAYERS)
