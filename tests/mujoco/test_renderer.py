"""Renderer and MujocoScene against mujoco.Renderer. `./run mujoco test` runs it, under EGL."""

import os
import subprocess
import sys
import warnings
from contextlib import contextmanager
from dataclasses import replace
from typing import Any, Callable, Iterator

import models
import mujoco
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import shadowvol as sv
from shadowvol.mujoco import MujocoScene, Renderer

HEIGHT, WIDTH = 120, 160
FLAGS, GEOM = mujoco.mjtRndFlag, int(mujoco.mjtObj.mjOBJ_GEOM)
SUN = '<light directional="true" pos="0 0 4" dir=".4 .3 -1" {}/>'
LAMP = '<light pos="0 0 2.5" dir="0 0 -1" cutoff="60" exponent="2" {}/>'
FLOOR = '<geom name="floor" type="plane" size="4 4 .05"/>'
ASSETS = """
<asset>
  <texture name="tiles" type="2d" builtin="checker" rgb1="1 .8 .2" rgb2=".2 .3 .9" width="32"
           height="32"/>
  <texture name="dice" type="cube" builtin="gradient" rgb1="1 0 0" rgb2="0 1 1" width="32"/>
  <material name="tiles" texture="tiles" texrepeat="2 3"/>
  <material name="even" texture="tiles" texuniform="true" texrepeat="2 2"/>
  <material name="dice" texture="dice" emission=".3"/>
  <hfield name="hills" nrow="3" ncol="4" size=".9 .6 .5 .2" elevation="0 3 1 0 2 0 5 1 4 1 0 0"/>
  <mesh name="wedge" vertex="0 0 0  .9 0 0  0 .6 0  0 0 .8"/>
  <mesh name="spike" vertex="0 0 0  .4 0 0  0 .4 0  0 0 1.8"/>
</asset>"""


def yard(extra: str = "", light: str = SUN.format(""), floor: str = FLOOR, rest: str = "",
         camera: str = "") -> tuple[mujoco.MjModel, mujoco.MjData]:
    model = mujoco.MjModel.from_xml_string(f"""
    <mujoco>
      <statistic extent="4"/>
      <visual><quality offsamples="0"/><map shadowclip="2" shadowscale="1"/></visual>
      {ASSETS}
      <worldbody>
        {floor}{light}
        <body name="cart" mocap="true">
          <geom name="box" type="box" size=".3 .3 .3" pos="0 0 .6" euler="0 0 20"/>
          <camera name="eye" pos="0 -3 2" xyaxes="1 0 0 0 1 2" {camera}/>
        </body>
        {extra}
      </worldbody>
      {rest}
    </mujoco>""")
    return model, models.posed(model, 0)


@contextmanager
def both(model: mujoco.MjModel, shadows: bool) -> Iterator[tuple[Any, Renderer]]:
    with mujoco.Renderer(model, HEIGHT, WIDTH) as theirs, Renderer(model, HEIGHT, WIDTH) as ours:
        for renderer in theirs, ours:
            renderer.scene.flags[FLAGS.mjRND_SHADOW] = shadows
            renderer.scene.flags[FLAGS.mjRND_REFLECTION] = False
        yield theirs, ours


def images_of(renderer: Any) -> list[np.ndarray]:
    images = [renderer.render()]
    renderer.enable_depth_rendering()
    images.append(renderer.render())
    renderer.enable_segmentation_rendering()
    images.append(renderer.render())
    renderer.disable_segmentation_rendering()
    return images


def assert_alike(theirs: Any, ours: Renderer, error: float, depth: bool = True) -> list[np.ndarray]:
    """Returns MuJoCo's images."""
    expected, got = images_of(theirs), images_of(ours)
    for first, second in zip(got, expected):
        assert (first.shape, first.dtype) == (second.shape, second.dtype)
    assert np.abs(got[0] - expected[0].astype(int)).mean() <= error
    assert np.mean((got[2] != expected[2]).any(axis=-1)) <= 0.005
    if depth:
        assert np.mean(np.abs(got[1] / expected[1] - 1) > 0.005) <= 0.01
    return expected


def assert_scene_alike(scene: MujocoScene, view: sv.ViewId, segmentation: np.ndarray) -> sv.Sensor:
    sensor = sv.Sensor(WIDTH, HEIGHT)
    scene.update()
    sensor.render(scene, view)
    geoms = np.where(segmentation[..., 1] == GEOM, segmentation[..., 0], -1)
    assert np.mean(scene.geom_image(sensor) != geoms) <= 0.005
    assert np.mean((sensor.occluders() < 0) != (segmentation[..., 1] < 0)) <= 0.005
    return sensor


@pytest.mark.parametrize("name", [*models.SUITE_NAMES, *models.ROBOTS])
def test_every_camera(name: str) -> None:
    model = models.load(name)
    model.vis.quality.shadowsize = 0
    with both(model, shadows=False) as pair:
        for data in models.posed(model, 0, spread=0), models.posed(model, 1):
            for camera in range(-1, model.ncam):
                for renderer in pair[0], *pair:  # MuJoCo's endless plane is an update behind.
                    renderer.update_scene(data, camera)
                assert_alike(*pair, error=5)


@pytest.mark.parametrize("name", ["humanoid_CMU", "fish", "dog", "finger", "ball_in_cup"])
def test_the_scene_has_head_cameras_sites_skins_and_tendons(name: str) -> None:
    model = models.load(name)
    data = models.posed(model, 0)
    scene = MujocoScene(model, data, segments=28)
    data.qpos = models.posed(model, 1).qpos
    mujoco.mj_forward(model, data)
    with mujoco.Renderer(model, HEIGHT, WIDTH) as theirs:
        theirs.enable_segmentation_rendering()
        for camera in range(model.ncam):
            for _ in range(2):
                theirs.update_scene(data, camera)
            assert_scene_alike(scene, scene.add_camera(camera, WIDTH / HEIGHT), theirs.render())


PAINTED = "".join(
    f'<geom type="{kind}" size=".25 .2 .3" pos="{x} {y} .4" euler="20 30 0" material="{material}"/>'
    for x, kind in zip((-1.5, -0.8, 0.8, 1.5), ("capsule", "ellipsoid", "cylinder", "box"))
    for y, material in zip((-0.4, 0.5, 1.4), ("tiles", "even", "dice")))
CASES: dict[str, dict[str, str]] = {
    "a camera in its housing": {"extra": '<geom size=".3" pos="0 -3 2"/>'},
    # MuJoCo adds a light with shadows once for each face in the plane, so this one has none.
    "a mat in the floor's plane": {"extra": '<geom type="plane" size="1 1 .05" rgba="1 0 0 1"/>',
                                   "light": SUN.format('castshadow="false"')},
    "a visual and a collision mesh": {"extra": "".join(
        f'<geom type="mesh" mesh="wedge" pos="-1.2 -.8 .1" rgba="{rgb} 1"/>'
        for rgb in ("1 0 0", "0 1 0"))},
    "no shadow": {"light": SUN.format('castshadow="false"')},
    "not active": {"light": SUN.format('active="false"')},
    "no cone": {"light": LAMP.replace("60", "0").format("")},
    "a fading lamp": {"light": LAMP.format('attenuation=".2 .1 .1" ambient=".2 0 0"')},
    "a bulb": {"light": LAMP.format(""), "extra": '<geom size=".03" pos="0 0 2.5"/>'},
    "negative sizes": {"floor": '<geom type="plane" size="-1 -1 .05" material="even"/>'},
    "an endless strip": {"floor": '<geom type="plane" size="1 0 .05" material="tiles"/>'},
    "groups out of range": {"extra": '<geom size=".4" pos="1 0 .4" group="-1"/>'
                                     '<geom size=".4" pos="-1 0 .4" group="9"/>'},
    "a site and a tendon": {
        "extra": '<site name="a" size=".2" pos="-1 0 1"/><site name="b" type="box" size=".2 .1 .2" '
                 'pos="1 -1 1" rgba="0 1 0 .5"/>',
        "rest": '<tendon><spatial width=".08"><site site="a"/><site site="b"/></spatial></tendon>'},
    "a flag": {"extra": '<flexcomp name="flag" type="grid" count="5 4 1" spacing=".3 .3 .3" '
                        'dim="2" pos="1 0 1" euler="60 0 0" radius=".01" material="tiles">'
                        '<edge equality="true"/></flexcomp>'},
    "a rope": {"extra": '<flexcomp name="rope" type="grid" count="6 1 1" spacing=".4 .4 .4" '
                        'dim="1" pos="0 -1 1" radius=".08" rgba="1 0 0 1">'
                        '<edge equality="true"/></flexcomp>'},
    "textures": {"extra": PAINTED},
    "a height field": {
        "extra": '<geom type="hfield" hfield="hills" pos="-1 0 .3" material="tiles"/>'},
    "a principal point": {"camera": 'resolution="160 120" sensorsize=".008 .006" focal=".007 .006" '
                                    'principal=".001 .00082"'},
    "orthographic": {"camera": 'projection="orthographic" fovy="4"'},
}


@pytest.mark.parametrize("case", CASES)
def test_cases_with_shadows(case: str) -> None:
    model, data = yard(**CASES[case])
    with both(model, shadows=True) as (theirs, ours):
        for renderer in theirs, ours:
            renderer.update_scene(data, "eye")
        # MuJoCo decodes an orthographic depth as if it were a perspective's.
        rgb, _, segmentation = assert_alike(theirs, ours, error=1.5, depth=case != "orthographic")
        theirs.scene.nlight = 1  # Only the headlight.
        reached = (rgb.astype(int) - theirs.render()).max(axis=-1) > 3
    scene = MujocoScene(model, data, segments=28)
    sensor = assert_scene_alike(scene, scene.add_camera("eye", WIDTH / HEIGHT), segmentation)
    floor = (segmentation == [0, GEOM]).all(axis=-1) & (sensor.depth() < 6)
    assert np.mean(sensor.lit(scene.lights[0])[floor] != reached[floor]) <= 0.015


@pytest.mark.parametrize("ceiling", ['type="box" size="5 5 .1"', 'type="box" size="20 20 .1"',
                                     'type="plane" size="0 0 1" euler="180 0 0"'])
def test_a_ceiling_above_a_sun_lets_it_shine(ceiling: str) -> None:
    model, data = yard(f'<geom {ceiling} pos="0 0 9"/>')
    with both(model, shadows=True) as pair:
        for renderer in pair:
            renderer.update_scene(data, "eye")
        assert_alike(*pair, error=1.5)


def test_a_plane_is_translucent_from_below() -> None:
    model, data = yard()
    camera = mujoco.MjvCamera()
    camera.distance, camera.elevation = 3, 40
    with both(model, shadows=False) as pair:
        for renderer in pair:
            renderer.update_scene(data, camera)
        assert_alike(*pair, error=1.5)


def setting(field: str, where: Any, value: Any) -> Callable[[mujoco.MjModel, mujoco.MjData], None]:
    def change(model: mujoco.MjModel, data: mujoco.MjData) -> None:
        getattr(data if field == "mocap_pos" else model, field)[where] = value
    return change


@pytest.mark.parametrize("change", [
    setting("geom_size", 3, [0.8, 0.2, 0.5]), setting("geom_dataid", 1, 1),
    setting("geom_rgba", 3, [1, 0, 0, 0.5]), setting("geom_rgba", (2, 3), 0),
    setting("geom_group", 2, 4), setting("cam_fovy", 0, 80), setting("hfield_data", slice(4, 8), 1),
    setting("light_active", 0, False), setting("mat_texrepeat", 1, [0.5, 4]),
    setting("mocap_pos", 0, [445, 45, 0])])
def test_changes_show_in_the_next_picture(change: Callable[..., None]) -> None:
    model, data = yard('<geom type="mesh" mesh="wedge" pos="1 0 .3"/>'
                       '<geom type="hfield" hfield="hills" pos="-1.2 0 .3"/>',
                       floor='<geom type="plane" size="0 0 .05" material="even"/>')
    scene = MujocoScene(model, data, segments=28)
    view = scene.add_camera("eye", WIDTH / HEIGHT)
    with Renderer(model, HEIGHT, WIDTH) as ours:
        ours.scene.flags[FLAGS.mjRND_SHADOW] = False
        ours.update_scene(data, "eye")
        before = ours.render()
        change(model, data)
        mujoco.mj_forward(model, data)
        with both(model, shadows=False) as (theirs, _):
            for renderer in theirs, theirs, ours:  # MuJoCo's endless plane is an update behind.
                renderer.update_scene(data, "eye")
            rgb, _, segmentation = assert_alike(theirs, ours, error=1.5)
    assert np.mean(np.abs(rgb - before.astype(int)).max(axis=-1) > 20) > 0.01
    assert_scene_alike(scene, view, segmentation)


def test_texels_are_read_again_when_asked() -> None:
    model, data = yard(PAINTED)
    with Renderer(model, HEIGHT, WIDTH) as ours:
        ours.update_scene(data, "eye")
        before = ours.render()
        model.tex_data[:] = 255 - model.tex_data
        ours.reload_assets()
        with Renderer(model, HEIGHT, WIDTH) as fresh:
            fresh.update_scene(data, "eye")
            assert_array_equal(ours.render(), fresh.render())
        assert (ours.render() != before).any()


def test_the_scene_keeps_what_its_user_sets() -> None:
    model, data = yard('<geom name="ball" size=".3" pos="1 0 .3"/>')
    scene = MujocoScene(model, data)
    sun, box = scene.lights[0], scene.geoms["box"]
    scene.set_light(sun, replace(scene.light(sun), layers=6, angular_radius=0.01))
    scene.set_occluder(box, replace(scene.occluder(box), layers=2))
    scene.remove(scene.geoms["ball"])
    model.light_dir[0], model.geom("box").rgba = [0, 0, -1], [1, 0, 0, 1]
    for active in (False, True):
        model.light_active[0] = active
        mujoco.mj_forward(model, data)
        scene.update()
        assert scene.light(sun).angular_radius == 0.01 * active
    assert (scene.light(sun).layers, scene.occluder(box).layers) == (6, 2)
    assert_allclose(scene.light(sun).position, [0, 0, 1, 0])
    assert_allclose(scene.material(scene.occluder(box).material).colour, [1, 0, 0, 1])
    assert list(scene.geoms) == ["floor", "box"]


def test_scene_options_and_added_geoms() -> None:
    model = models.load("humanoid")
    data, option, shown = models.posed(model, 1), mujoco.MjvOption(), mujoco.mjtVisFlag
    option.sitegroup[:], option.frame = 1, mujoco.mjtFrame.mjFRAME_WORLD
    for flag in shown.mjVIS_JOINT, shown.mjVIS_COM, shown.mjVIS_CAMERA, shown.mjVIS_BODYBVH:
        option.flags[flag] = True
    with both(model, shadows=False) as pair:
        for renderer in pair:
            renderer.update_scene(data, "side", option)
            scene = renderer.scene
            ball = scene.geoms[scene.ngeom]
            mujoco.mjv_initGeom(ball, mujoco.mjtGeom.mjGEOM_SPHERE, [0.3, 0, 0], [1, 0, 1],
                                np.eye(3).ravel(), np.float32([0, 1, 0, 1]))
            ball.segid, ball.objid, ball.objtype, ball.category = scene.ngeom, 99, 0, 4
            scene.ngeom += 1
        rgb, _, _ = assert_alike(*pair, error=2)
    assert np.mean(rgb[..., 1] > 3 * rgb[..., 0].astype(int) + 50) > 0.02


def test_what_is_left_out_is_named_once() -> None:
    model, data = yard(light='<light type="image" pos="0 0 3"/>')
    option = mujoco.MjvOption()
    option.label = mujoco.mjtLabel.mjLABEL_GEOM
    with Renderer(model) as renderer, warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        renderer.scene.flags[FLAGS.mjRND_FOG] = True
        renderer.scene.framewidth = 2
        for size in (0.2, 0.3):
            model.geom("box").size = size
            renderer.update_scene(data, "eye", option)
            renderer.render()
        scene, sensor = MujocoScene(model, data), sv.Sensor(WIDTH, HEIGHT)
    messages = " ".join(str(each.message) for each in caught)
    assert [messages.count(word) for word in ("labels", "FOG", "framewidth")] == [1, 1, 1]
    assert "type image" in messages
    sensor.render(scene, scene.add_camera("eye", 1))
    assert not sensor.lit(scene.lights[0]).any()


def test_a_model_with_nothing_to_draw() -> None:
    model = mujoco.MjModel.from_xml_string("<mujoco/>")
    data = models.posed(model, 0)
    with Renderer(model, 4, 6) as renderer:
        batch = renderer.render_batch([data] * 2)
        assert not batch.rgb.any() and (batch.segmentation == -1).all()
        renderer.scene.ngeom = renderer.scene.maxgeom + 1
        with pytest.raises(ValueError, match="room for"):
            renderer.render()
    assert not MujocoScene(model, data).geoms


def test_antialiasing_follows_the_model() -> None:
    model, data = yard(PAINTED)
    model.vis.quality.offsamples = 4
    rough = Renderer(model, HEIGHT, WIDTH, samples=1)
    with both(model, shadows=False) as (theirs, ours):
        rough.scene.flags[FLAGS.mjRND_SHADOW] = False
        for renderer in theirs, ours, rough:
            renderer.update_scene(data, "eye")
        expected = theirs.render().astype(int)
        far_off = [np.sum(np.abs(each.render() - expected) > 30) for each in (ours, rough)]
    assert far_off[0] < far_off[1] / 3


def test_calls_behave_as_mujocos_do() -> None:
    model, data = yard()
    with both(model, shadows=False) as pair:
        for renderer in pair:
            assert (renderer.model, renderer.height, renderer.width) == (model, HEIGHT, WIDTH)
            for camera, words in [("nose", '"nose" does not exist'), (1, "out of range"),
                                  (-2, "out of range")]:
                with pytest.raises(ValueError, match=words):
                    renderer.update_scene(data, camera)
            renderer.update_scene(data, 0)
            rgb = np.zeros((HEIGHT, WIDTH, 3), np.uint8)
            depth = np.zeros((HEIGHT, WIDTH), np.float32)
            assert renderer.render(out=rgb) is rgb
            assert_array_equal(rgb, renderer.render())
            renderer.enable_depth_rendering()
            renderer.disable_segmentation_rendering()
            assert renderer.render(out=depth) is depth and depth.min() > 1
            with pytest.raises(ValueError, match="out.shape"):
                renderer.render(out=rgb)
            renderer.enable_segmentation_rendering()
            assert renderer.render(out=rgb).shape == (HEIGHT, WIDTH, 2)
    for renderer in pair:
        renderer.close()
        with pytest.raises(RuntimeError, match="after close"):
            renderer.render()


@pytest.mark.parametrize("name", ["walker", "ball_in_cup", "quadruped", "dog", "two_arms"])
def test_a_batch_is_its_states_one_by_one(name: str) -> None:
    model = models.load(name)
    datas = [models.posed(model, seed, spread=1) for seed in range(6)]
    cameras = [seed % (model.ncam + 1) - 1 for seed in range(6)]
    with Renderer(model, 50, 70, max_threads=3) as renderer:
        batch = renderer.render_batch(datas, cameras)
        for state, (data, camera) in enumerate(zip(datas, cameras)):
            renderer.update_scene(data, camera)
            for together, alone in zip(batch, images_of(renderer)):
                assert_array_equal(together[state], alone)
        assert renderer.render_batch(datas, images=["depth"]).rgb is None
        assert renderer.render_batch([]).rgb.shape == (0, 50, 70, 3)
        for words, arguments in [("65537 states", (datas[:1] * 65537,)),
                                 ("camera holds 2", (datas, [0, 0])),
                                 ("mj_forward", ([mujoco.MjData(model)],))]:
            with pytest.raises(ValueError, match=words):
                renderer.render_batch(*arguments)


def test_it_needs_no_gl() -> None:
    program = ("import models; from shadowvol.mujoco import Renderer; m = models.load('walker');"
               "r = Renderer(m); r.update_scene(models.posed(m, 0), 'side');"
               "print(r.render().std())")
    spread = subprocess.check_output([sys.executable, "-c", program], cwd=os.path.dirname(__file__),
                                     env={**os.environ, "MUJOCO_GL": "disable"})
    assert float(spread) > 10
