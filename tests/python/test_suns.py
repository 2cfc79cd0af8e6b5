"""Sides, many suns, the sky and terrain."""

import math
import os
import signal

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from yard import Yard

import shadowvol as sv

HALF = math.sqrt(0.5)
UP = sv.Sky([0, 0, 1])
MANY = sv.Suns(np.random.default_rng(0).normal(size=(20_000, 3)))


def test_sides_and_all_occluders_in_the_order_of_addition() -> None:
    yard, query = Yard(), sv.AreaQuery()
    scene = yard.scene
    lone = scene.add_mesh([[0, 0, 0], [0, 2, 0], [2, 0, 0]])  # Its front faces down.
    tiles = [scene.add_occluder(lone, sv.pose([20 + 5 * i, 0, 0], scale=i + 1)) for i in range(2)]
    areas = query.measure_all(scene, yard.sun)
    assert areas.occluders == (yard.floor, yard.roof, *tiles)
    assert_allclose(areas.totals.front_lit_area, [60, 4, 0, 0], atol=1e-5)
    assert_allclose(areas.totals.back_projected_area, [0, 0, 2 * HALF, 8 * HALF], atol=1e-5)

    scene.remove(yard.floor)
    areas = query.measure_all(scene, yard.sun)
    assert areas.occluders == (yard.roof, *tiles)
    assert_array_equal(areas.starts, [0, 2, 3, 4])
    assert_array_equal(areas.triangles.area, [2, 2, 2, 8])
    for occluder in areas.occluders:
        one = query.measure(scene, yard.sun, occluder)
        np.testing.assert_equal(vars(areas[occluder].total), vars(one.total))
        np.testing.assert_equal(vars(areas[occluder].triangles), vars(one.triangles))
    with pytest.raises(KeyError, match="was not measured"):
        areas[yard.floor]
    assert sv.SunQuery().sum(scene, sv.Suns([])).occluders == areas.occluders


def test_a_table_takes_poses_or_motions() -> None:
    yard, query = Yard(), sv.SunQuery()
    directions = [[0, 0, 1], [0, 0, 2], [0, 0, -1]]
    table = query.table(yard.scene, sv.Suns(directions))
    assert_allclose(table.front_projected_area, [[60, 4], [60, 4], [0, 0]], atol=1e-5)
    assert table.lit_centroid.shape == (3, 2, 3)
    shifts = sv.pose([[0, 0, 0], [3, 0, 0], [9, 0, 0]])
    poses = (sv.pose([1, 2, 3]) @ shifts)[:, np.newaxis]
    for suns in [sv.Suns(directions, moved=[yard.roof], motions=shifts),
                 sv.Suns(directions, moved=[yard.roof], poses=poses)]:
        table = query.table(yard.scene, suns, [yard.roof, yard.floor])
        assert_allclose(table.lit_area, [[4, 60], [4, 62], [4, 64]], atol=1e-5)


def test_sums_over_areas_and_at_points() -> None:
    yard, query = Yard(), sv.SunQuery()
    suns = sv.Suns([[1, 0, 1], [0, 0, -1]], weights=[2, 3])
    floor = query.sum(yard.scene, suns, lit_areas=True)[yard.floor]
    assert_allclose([floor.total.area, floor.total.lit_area], [64, 120 + 192], atol=1e-4)
    assert_allclose(floor.triangles.back_projected_area, [96, 96], atol=1e-4)
    assert math.isnan(query.sum(yard.scene, suns).totals.lit_area[0])

    exact, merged = (query.sum(yard.scene, MANY, tolerance=t).totals for t in (0, 0.01))
    assert_allclose(merged.projected_area, exact.projected_area, rtol=0.01)
    assert merged.projected_area[0] != exact.projected_area[0]

    sums = query.sum_at(yard.scene, suns, [[[-2, 2, 0], [2, -2, 0]]], [0, 0, 1])
    assert_allclose([sums.visible, sums.projected], [[[0, 2]], [[0, 2 * HALF]]])


def test_the_sky() -> None:
    yard, query = Yard(), sv.SunQuery()
    views = query.sky(yard.scene, sv.Sky([0, 0, 1], half_angle=math.pi / 6), [yard.roof])
    assert_allclose(list(vars(views[yard.roof].total).values()), [4, 0.25, 0], atol=1e-6)
    assert_allclose(views.triangles.front, [0.25, 0.25], atol=1e-6)
    under_roof = 1 - 4 / math.pi * HALF * math.atan(HALF)
    assert_allclose(query.sky_at(yard.scene, UP, [[1, 2, 2], [1, 2, 3]], [0, 0, 1]),
                    [under_roof, 1], atol=0.002)


@pytest.mark.parametrize("suns, message", [
    (sv.Suns([[0, 0, 1]], [-1]), r"weights\[0\] is -1"),
    (sv.Suns([[0, 0, 1]] * 2, [1, np.nan]), r"weights\[1\] is nan"),
    (sv.Suns([[0, 0, 1], [0, 0, 0]]), r"directions\[1\] is \(0, 0, 0\)"),
    (sv.Suns([[0, 0, 1]] * 2, [1]), r"weights has shape \(1,\): give one of \(2\)"),
    (sv.Suns([[0, 0, 1]] * 2, []), r"weights has shape \(0,\)"),
    (sv.Suns([[0, 0, 1]], motions=[np.eye(4)]), "moved is empty"),
    (sv.Suns([[0, 0, 1]], poses=[[np.eye(4)]]), "poses has shape"),
])
def test_bad_suns_are_named(suns: sv.Suns, message: str) -> None:
    with pytest.raises(ValueError, match=message):
        sv.SunQuery().sum(Yard().scene, suns)


def test_other_bad_arguments_are_named() -> None:
    yard, query = Yard(), sv.SunQuery()
    with pytest.raises(TypeError, match="give a shadowvol.Suns"):
        query.table(yard.scene, [[0, 0, 1]])
    with pytest.raises(TypeError, match="give the OccluderId"):
        query.sky(yard.scene, UP, [yard.sun])
    with pytest.raises(ValueError, match="occluders is empty"):
        query.sky(yard.scene, UP, [])
    with pytest.raises(ValueError, match="normals is null"):
        query.sky_at(yard.scene, UP, [0, 0, 1], None)


def test_progress_is_told_and_can_end_a_call(capsys: pytest.CaptureFixture,
                                             monkeypatch: pytest.MonkeyPatch) -> None:
    scene, reports = Yard().scene, []
    sv.SunQuery(progress=reports.append, max_threads=1).table(scene, MANY)
    assert len(reports) > 100 and reports == sorted(reports) and reports[-1] == 1
    with pytest.raises(ZeroDivisionError):
        sv.SunQuery(progress=lambda done: 1 / 0).table(scene, MANY)
    with pytest.raises(KeyboardInterrupt):
        sv.SunQuery(progress=lambda done: os.kill(os.getpid(), signal.SIGINT)).table(scene, MANY)

    monkeypatch.setattr("shadowvol._progress._QUIET_SECONDS", 0)
    sv.SunQuery().table(scene, MANY)
    assert capsys.readouterr().err == ""  # It is no terminal.
    sv.SunQuery(progress=True).table(scene, MANY)
    assert capsys.readouterr().err.startswith("\rshadowvol: ")


def test_terrain_leaves_out_what_has_no_data() -> None:
    heights = np.ones((3, 4), np.float32)
    heights[0, 0] = heights[1, 2] = np.nan
    vertices, triangles = sv.terrain(heights, spacing=(2, 3), origin=(5e5, 4e6))
    assert_array_equal(vertices.reshape(3, 4, 3)[2, 1], [5e5 + 2, 4e6 - 6, 1])
    assert len(triangles) == 7  # Five of the six cells lack a corner.
    scene = sv.Scene()
    mesh = scene.add_mesh(vertices, triangles)
    scene.add_occluder(mesh)
    scene.deform(mesh, vertices + [0, 0, 1])
    sums = sv.SunQuery().sum(scene, sv.Suns([[0, 0, 1]]))
    assert_allclose(sums.triangles.front_projected_area, [3] * 7, rtol=1e-6)

    masked = np.ma.masked_equal(np.nan_to_num(heights, nan=-9999).astype(int), -9999)
    assert_array_equal(sv.terrain(masked)[1], triangles)
    assert sv.terrain([[1, 2]])[1].shape == (0, 3)
    with pytest.raises(ValueError, match=r"heights\[0, 1\] is inf"):
        sv.terrain([[0, np.inf]])
    with pytest.raises(ValueError, match="spacing is -1"):
        sv.terrain(heights, -1)
    with pytest.raises(ValueError, match=r"heights has shape \(2,\)"):
        sv.terrain([1, 2])
