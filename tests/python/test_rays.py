"""Rays, and stopping a long call."""

import os
import signal
import threading

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import shadowvol as sv

SQUARE = ([[-1, -1, 0], [1, -1, 0], [1, 1, 0], [-1, 1, 0]], [[0, 1, 2], [0, 2, 3]])


@pytest.fixture
def scene():
    """Two squares: slot 0 at a height of 0 on layer 1, and slot 1 at 2 on layer 2."""
    result = sv.Scene()
    mesh = result.add_mesh(*SQUARE)
    result.add_occluder(mesh, layers=1)
    result.add_occluder(mesh, sv.pose((0, 0, 2)), layers=2)
    return result


def test_hits_have_the_shape_of_the_rays(scene):
    ways = [[[0.1, -0.1, -1], [0, 0, 1]], [[-0.2, 0.2, -2], [1, 0, 0]]]
    hits = sv.RayQuery().cast(scene, (0, 0, 5), ways)
    assert_allclose(hits.distance, [[3, np.inf], [1.5, np.inf]])
    assert_array_equal(hits.occluder, [[1, -1]] * 2)
    assert_array_equal(hits.triangle, [[0, -1], [1, -1]])
    assert_allclose(hits.barycentrics[0, 0], [0.35, 0.3, 0.35], atol=1e-6)
    assert_array_equal(hits.normal[:, 0], [[0, 0, 1]] * 2)


@pytest.mark.parametrize("options, distance", [
    ({}, 3), ({"layers": 1}, 5), ({"min_distance": 4}, 5), ({"max_distance": 2}, np.inf)])
def test_a_range_and_layers_pass_over_surfaces(scene, options, distance):
    hits = sv.RayQuery().cast(scene, [[0, 0, 5]] * 2, (0, 0, -1), **options)
    assert_array_equal(hits.distance, [distance] * 2)


def test_segments_broadcast_to_a_table(scene):
    spots = np.array([[0, 0, 0], [0, 0, 2], [0, 0, 3]])
    assert_array_equal(sv.RayQuery().blocked(scene, spots[:, None], spots),
                       [[0, 0, 1], [0, 0, 0], [1, 0, 0]])


@pytest.mark.parametrize("words, origins, ways", [
    (r"directions\[1\].*length of 0", (0, 0, 5), np.eye(2, 3, 2)),
    ("origin.*nan", (np.nan, 0, 0), (0, 0, 1)),
    (r"\(2, 3\).*\(3, 3\)", np.ones((2, 3)), np.ones((3, 3)))])
def test_bad_rays_are_named(scene, words, origins, ways):
    with pytest.raises(ValueError, match=words):
        sv.RayQuery().cast(scene, origins, ways)


def test_ctrl_c_ends_a_call_and_leaves_the_query_usable(scene):
    # Each ray passes through the boxes of all these slats and hits none, which takes minutes.
    slat = np.array([[-1, -1, 0], [1, 1, 0], [1, 0.999, 0]])
    slats = slat + np.linspace(0.1, 1.9, 100_000)[:, None, None] * [0, 0, 1]
    scene.add_occluder(scene.add_mesh(slats), layers=4)
    ways = np.tile([0.0, 0.0, -1.0], (2_000_000, 1))
    rays = sv.RayQuery()
    timer = threading.Timer(0.3, os.kill, (os.getpid(), signal.SIGINT))
    with pytest.raises(KeyboardInterrupt) as caught:
        timer.start()
        rays.cast(scene, (0.5, -0.5, 5), ways, layers=4)
    timer.join()
    assert any("_raise_signal_error" in str(entry.statement) for entry in caught.traceback)
    assert rays.cast(scene, (0, 0, 5), (0, 0, -1)).distance == 3


def test_ctrl_c_ends_a_render_and_leaves_the_sensor_usable(scene):
    # The box of each slat covers the image, and none hides another, which takes many seconds.
    slat = np.array([[-9, -9, 0], [9, 9, 0], [9, 8.9999, 0]])
    slats = slat + np.linspace(2.1, 2.9, 100_000)[:, None, None] * [0, 0, 1]
    occluder = scene.add_occluder(scene.add_mesh(slats))
    view = scene.add_view(sv.View(sv.look_at((0, 0, 5), (0, 0, 0)), sv.perspective()))
    sv.Sensor(1, 1).render(scene, view)  # This builds the BVH.
    sensor = sv.Sensor(1601, 1601)
    timer = threading.Timer(0.1, os.kill, (os.getpid(), signal.SIGINT))
    with pytest.raises(KeyboardInterrupt) as caught:
        timer.start()
        sensor.render(scene, view)
    timer.join()
    assert any("_raise_signal_error" in str(entry.statement) for entry in caught.traceback)
    scene.remove(occluder)
    sensor.render(scene, view)
    assert sensor.depth()[800, 800] == pytest.approx(3)


@pytest.mark.parametrize("kind", [sv.AreaQuery, sv.PointQuery])
def test_ctrl_c_ends_areas_and_points(scene, kind):
    # A thicket under a wide disc, at the finest tolerance, takes minutes.
    random = np.random.default_rng(1)
    leaves = random.uniform(-1, 1, (20_000, 1, 3)) + random.uniform(-0.02, 0.02, (20_000, 3, 3))
    thicket = scene.add_occluder(scene.add_mesh(leaves), sv.pose((9, 0, 0)))
    wide = scene.add_light(sv.Light.directional((0, 0, 1), angular_radius=1))
    query = kind(disc_tolerance=1e-4)
    timer = threading.Timer(0.3, os.kill, (os.getpid(), signal.SIGINT))
    with pytest.raises(KeyboardInterrupt) as caught:
        timer.start()
        if kind is sv.AreaQuery:
            query.measure(scene, wide, thicket)
        else:
            query.shares(scene, wide, random.uniform(-1, 1, (200_000, 3)) + (9, 0, 0))
    timer.join()
    assert any("_raise_signal_error" in str(entry.statement) for entry in caught.traceback)
    sun = scene.add_light(sv.Light.directional((0, 0, 1)))
    if kind is sv.AreaQuery:
        assert_allclose(query.measure_all(scene, sun).totals.lit_area[:2], [0, 4])
    else:
        assert_array_equal(query.shares(scene, sun, [(0, 0, 1), (0, 0, 3)]), [0, 1])
