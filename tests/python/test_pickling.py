"""Scenes and ids that travel."""

import copy
import multiprocessing
import pickle

import numpy as np
import pytest
from numpy.testing import assert_array_equal, assert_equal
from yard import SQUARE, TRIANGLES, Yard, expected_lit

import shadowvol as sv

SUNS = sv.Suns([[1, 0, 1], [0, 1, 2]])


def travelled(value):
    return pickle.loads(pickle.dumps(value))


def sum_of(scene: sv.Scene, occluder: sv.OccluderId) -> sv.SceneAreas:
    return sv.SunQuery().sum(scene, SUNS, [occluder])


def test_a_spawned_worker_takes_a_scene_and_its_ids() -> None:
    yard = Yard()
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        sums = pool.apply_async(sum_of, (yard.scene, yard.floor)).get(timeout=120)
        with pytest.raises(ValueError, match="from another service"):
            pool.apply_async(sum_of, (yard.scene, Yard().floor)).get(timeout=120)
    assert_equal(vars(sums[yard.floor].triangles), vars(sum_of(yard.scene, yard.floor).triangles))


def test_a_copy_has_the_colours_and_the_deformation() -> None:
    random, scene = np.random.default_rng(1), sv.Scene()
    texels, points = random.integers(0, 256, (4, 4, 3), np.uint8), SQUARE.astype(float)
    normals, colours = random.normal([0, 0, 3], 1, (2, 4, 3)), random.random((4, 3), np.float32)
    cube = scene.add_texture(random.integers(0, 256, (6, 2, 2, 3), np.uint8))
    material = scene.add_material(sv.Material(specular=0.5,
                                              texture=scene.add_texture(texels, srgb=True)))
    mesh = scene.add_mesh(points, TRIANGLES, normals=normals[0], texcoords=points[:, :2] / 3,
                          colours=colours)
    scene.add_occluder(mesh, sv.pose(scale=2), material=material, front_only=True)
    scene.add_light(sv.Light.point([1, 0, 3], colour=[1, 0.8, 0.5]))
    view = scene.add_view(sv.View(sv.pose([0, 0, 9]), sv.perspective(), sky=cube))
    sensor = sv.Sensor(24, 24, colour=True)

    def picture(of: sv.Scene) -> np.ndarray:
        sensor.render(of, view)
        return sensor.colour()

    at_rest = picture(scene)
    bent = points + random.random((4, 3))
    scene.deform(mesh, bent, normals[1])
    wanted = picture(scene)
    assert (wanted != at_rest).any()
    for array in (texels, points, normals, colours, bent):  # They are the caller's again.
        array[...] = 0
    twin = travelled(travelled(scene))
    assert_array_equal(picture(twin), wanted)
    assert twin.report(mesh) == scene.report(mesh)


@pytest.mark.parametrize("seed", range(4))
def test_ids_stay_alive_or_stale_after_any_history(seed: int) -> None:
    random, scene = np.random.default_rng(seed), sv.Scene()
    mesh = scene.add_mesh(SQUARE, TRIANGLES)
    adders = [lambda: scene.add_occluder(mesh, sv.pose(random.random(3))),
              lambda: scene.add_mesh(SQUARE, TRIANGLES),
              lambda: scene.add_light(sv.Light.point(random.random(3))),
              lambda: scene.add_view(sv.View(np.eye(4), sv.perspective())),
              lambda: scene.add_material(sv.Material()),
              lambda: scene.add_texture(np.zeros((1, 1, 3), np.uint8))]
    alive, stale = [], []
    for _ in range(200):
        if alive and random.random() < 0.4:
            stale.append(alive.pop(random.integers(len(alive))))
            scene.remove(stale[-1])
        else:
            alive.append(adders[random.integers(len(adders))]())
    twin = travelled(scene)
    own, other = (sv.SunQuery().sum(each, SUNS) for each in (scene, twin))
    assert own.occluders == other.occluders == tuple(
        each for each in alive if isinstance(each, sv.OccluderId))
    np.testing.assert_allclose(other.totals.projected_area, own.totals.projected_area, atol=1e-12)

    for each in travelled(alive):
        twin.remove(each)
    twin.remove(mesh)
    twin = travelled(twin)
    new = twin.add_mesh(SQUARE, TRIANGLES)
    assert not {twin.add_occluder(new) for _ in range(30)} & {*stale, *alive}
    for each in stale:
        with pytest.raises(ValueError, match="is stale"):
            twin.remove(each)


class Named(sv.Scene):
    def __init__(self, name: str) -> None:
        super().__init__()
        self.name = name


def test_a_copy_is_independent_and_keeps_its_class() -> None:
    yard = Yard()
    for twin in (copy.copy(yard.scene), copy.deepcopy(yard.scene)):
        twin.set_pose(yard.roof, sv.pose([0, 2, 3]))
        assert_array_equal(yard.lit(), expected_lit())
        yard.sensor.render(twin, yard.view)
        assert_array_equal(yard.sensor.lit(yard.sun), expected_lit(2))
    named = travelled(Named("yard"))
    assert type(named) is Named and named.name == "yard"


def test_another_version_is_refused_by_name(monkeypatch: pytest.MonkeyPatch) -> None:
    yard = Yard()
    with monkeypatch.context() as patch:
        patch.setattr("shadowvol._c.VERSION", "9.8.7")
        pickles = [pickle.dumps(each) for each in (yard.scene, yard.roof)]
    for each in pickles:
        with pytest.raises(ValueError, match=r"by shadowvol 9\.8\.7, and this is shadowvol \d"):
            pickle.loads(each)


def test_sensors_and_queries_are_not_pickled() -> None:
    for each in (sv.Sensor(8, 8), sv.SunQuery()):
        with pytest.raises(TypeError, match="make one in each process"):
            pickle.dumps(each)
