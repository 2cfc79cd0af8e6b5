"""What comes out, and what may go in."""

import dataclasses
import re
import subprocess
import sys
from pathlib import Path
from typing import Any, Callable

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from yard import SQUARE, TRIANGLES, Yard, expected_lit

import shadowvol as sv


def test_the_readme_example(tmp_path: Path) -> None:
    readme = (Path(__file__).parents[2] / "README.md").read_text()
    example = re.findall(r"```python\n(.*?)```", readme, re.DOTALL)[0]
    printed = subprocess.check_output([sys.executable, "-c", example], cwd=tmp_path)
    pixels, area = printed.splitlines()
    assert 50_000 < int(pixels.split()[0]) < 200_000
    assert float(area.split()[0]) == pytest.approx(60)


def test_images_are_top_row_first() -> None:
    yard = Yard()
    assert_array_equal(yard.lit(), expected_lit())
    sensor = yard.sensor
    assert_array_equal(sensor.mask(), expected_lit()[np.newaxis])
    assert_array_equal(sensor.shares(yard.sun), expected_lit())
    roof, floor, sky = (4, 10), (14, 10), (0, 0)
    assert_allclose([sensor.depth()[at] for at in (roof, floor, sky)], [7, 10, np.inf], 1e-6)
    assert [sensor.occluders()[at] for at in (roof, floor, sky)] == [1, 0, -1]
    assert [sensor.triangles()[at] for at in (roof, floor, sky)] == [1, 0, -1]
    assert_allclose(sensor.normals()[floor], [0, 0, 1], atol=1e-6)
    assert not sensor.normals()[sky].any()


def test_a_depth_image_is_top_row_first() -> None:
    yard = Yard()
    depth = np.asfortranarray(np.full((20, 20), 10, np.uint16))
    depth[10:] = 0
    expected = depth > 0
    expected[4:8, 4:8] = False
    yard.scene.remove(yard.floor)
    yard.sensor.render(yard.scene, yard.view, depth)
    assert_array_equal(yard.sensor.lit(yard.sun), expected)
    yard.sensor.render(yard.scene, yard.view, np.where(depth, 0.75, 1), encoding="window")
    assert_array_equal(yard.sensor.lit(yard.sun), expected)
    with pytest.raises(RuntimeError, match="no normals"):
        yard.sensor.normals()


def test_results_outlive_the_next_call_and_their_maker() -> None:
    yard, query = Yard(), sv.AreaQuery()
    lit, mask, depth = yard.lit(), yard.sensor.mask(), yard.sensor.depth()
    areas = query.measure(yard.scene, yard.sun, yard.floor)
    for step in range(1, 5):  # More steps than the service has frame buffers.
        yard.scene.set_pose(yard.roof, sv.pose([1 + step / 2, 2, 3]))
        assert_array_equal(yard.lit(), expected_lit(4 + step) | (yard.sensor.occluders() == 1))
        query.measure(yard.scene, yard.sun, yard.roof)
    del yard, query
    assert_array_equal(lit, expected_lit())
    assert_array_equal(mask[0], lit)
    assert depth[4, 10] == pytest.approx(7)
    assert_allclose(areas.triangles.lit_area, [32, 28])


def test_errors_that_are_kept_never_block_the_scene() -> None:
    yard, errors = Yard(), []
    for _ in range(8):  # Each traceback holds the frame that its call was reading.
        yard.scene.set_pose(yard.roof, sv.pose([1, 2, 3]))
        with pytest.raises(ValueError) as error:
            yard.sensor.render(yard.scene, yard.view, np.ones((1, 1)))
        errors.append(error)
    assert_array_equal(yard.lit(), expected_lit())


def test_areas_and_points() -> None:
    yard = Yard()
    total = sv.AreaQuery().measure(yard.scene, yard.sun, yard.floor).total
    assert_allclose([total.area, total.lit_area, total.projected_area], [64, 60, 60 / 2**0.5], 1e-5)
    assert_allclose(total.lit_centroid, [8 / 60, -8 / 60, 0], atol=1e-5)

    query = sv.PointQuery()
    grid = np.array([[[-2, 2, 0], [2, 2, 0]], [[-2, -2, 0], [-2.5, 1.5, 0]]])
    assert_array_equal(query.shares(yard.scene, yard.sun, grid, [0, 0, 1]), [[0, 1], [1, 0]])
    assert query.shares(yard.scene, yard.sun, []).shape == (0,)
    yard.scene.set_light(yard.sun, sv.Light.directional([1, 0, 1], angular_radius=0.05))
    on_the_edge = query.shares(yard.scene, yard.sun, [-2, 1, 0], [0, 0, 1])
    assert on_the_edge == pytest.approx(0.5, abs=0.01)


def test_more_lights_than_a_word_has_bits() -> None:
    yard = Yard()
    below = [yard.scene.add_light(sv.Light.point([0, 0, -1])) for _ in range(38)]
    yard.sun = yard.scene.add_light(sv.Light.directional([1, 0, 1]))
    assert_array_equal(yard.lit(), expected_lit())
    assert yard.sensor.mask().shape == (2, 20, 20)
    assert not yard.sensor.lit(below[-1]).any()


def test_set_poses_follows_a_list_that_is_changed_in_place() -> None:
    yard = Yard()
    moved = [yard.floor]
    yard.scene.set_poses(moved, [yard.scene.occluder(yard.floor).pose])
    moved[0] = yard.roof
    yard.scene.set_poses(moved, sv.pose([[2, 2, 3]]))
    assert_array_equal(yard.scene.occluder(yard.roof).pose, sv.pose([2, 2, 3]))


def unaligned(array: np.ndarray) -> np.ndarray:
    return np.frombuffer(b"x" + array.tobytes(), array.dtype, offset=1).reshape(array.shape)


@pytest.mark.parametrize("form", [
    np.asfortranarray, np.ndarray.tolist, unaligned,
    lambda array: np.repeat(array, 2, axis=-1)[..., ::2],
    lambda array: array[::-1].copy()[::-1],
    *(lambda array, dtype=dtype: array.astype(dtype) for dtype in ("f2", "f4", ">f8", "i1", ">i4")),
])
def test_any_form_of_array_goes_in(form: Callable[[np.ndarray], Any]) -> None:
    yard = Yard()
    mesh = yard.scene.add_mesh(form(SQUARE), form(TRIANGLES))
    yard.scene.set_occluder(yard.roof, sv.Occluder(mesh))
    yard.scene.set_poses([yard.roof], form(sv.pose([[1, 2, 3]])))
    assert_array_equal(yard.lit(), expected_lit())
    points = form(np.array([[-2, 2, 1], [-1, 2, 1]]) + [[0, 0, 1], [0, 0, 0]])
    assert_array_equal(sv.PointQuery().shares(yard.scene, yard.sun, points), [1, 0])


def test_meshes_may_be_unindexed_empty_or_deformed() -> None:
    yard = Yard()
    scene = yard.scene
    assert scene.report(scene.add_mesh(SQUARE, [])).open_parts == 0
    assert scene.report(scene.add_mesh(SQUARE, TRIANGLES.astype("u1"))).border_edges == 4
    soup = scene.add_mesh(SQUARE[TRIANGLES])
    assert scene.report(soup).welded_vertices == 2
    scene.set_occluder(yard.roof, sv.Occluder(soup))
    scene.deform(soup, SQUARE[TRIANGLES] + [1, 2, 3])
    assert_array_equal(yard.lit(), expected_lit())


def test_things_are_read_back() -> None:
    yard = Yard()
    scene = yard.scene
    roof = scene.occluder(yard.roof)
    assert roof.mesh == yard.square
    assert_array_equal(roof.pose, sv.pose([1, 2, 3]))
    spot = scene.add_light(sv.Light.spot([1, 2, 3], [0, 0, -2], 0.5, range=9, radius=1))
    assert_array_equal(np.hstack(dataclasses.astuple(scene.light(spot))),
                       [1, 2, 3, 1, 9, 0, 0, -1, 0.5, 1, 0, sv.ALL_LAYERS,
                        1, 1, 1, 1, 1, 1, 0, 0, 0, 1, 0, 0, 0])
    reverse = sv.perspective(depth="one_to_zero")
    view = scene.view(scene.add_view(sv.View(np.eye(4), reverse, "one_to_zero", 6)))
    assert (view.depth, view.layers) == ("one_to_zero", 6)
    assert_array_equal(view.projection, reverse)


@pytest.mark.parametrize("error, words, call", [
    (ValueError, r"indices\[2\] is -1", lambda y: y.scene.add_mesh(SQUARE, [[0, 1, -1]])),
    (ValueError, "is 4294967298", lambda y: y.scene.add_mesh(SQUARE, [[0, 1, 2**32 + 2]])),
    (ValueError, "triangles holds 1.5", lambda y: y.scene.add_mesh(SQUARE, [[0, 1.5, 2]])),
    (ValueError, r"vertices has shape \(3, 4\)", lambda y: y.scene.add_mesh(SQUARE.T, TRIANGLES)),
    (TypeError, "dtype complex", lambda y: y.scene.add_mesh(SQUARE * 1j)),
    (ValueError, "transposed", lambda y: y.scene.set_pose(y.roof, sv.pose([1, 2, 3]).T)),
    (ValueError, "one for each", lambda y: y.scene.set_poses([y.roof, y.floor], [np.eye(4)])),
    (TypeError, "of type LightId", lambda y: y.scene.set_poses([y.sun], [np.eye(4)])),
    (TypeError, "of type OccluderId", lambda y: y.sensor.render(y.scene, y.floor)),
    (ValueError, "still used", lambda y: y.scene.remove(y.square)),
    (ValueError, "another service", lambda y: sv.Scene().remove(y.roof)),
    (ValueError, "last render", lambda y: y.sensor.lit(Yard().sun)),
    (RuntimeError, "render", lambda y: sv.Sensor().mask()),
    (ValueError, "width is 4294967316", lambda y: sv.Sensor(2**32 + 20)),
    (ValueError, "width is 0", lambda y: sv.Sensor(0)),
    (ValueError, "give one of automatic", lambda y: sv.Scene(instruction_set="sse")),
    (ValueError, "depth has shape", lambda y: y.sensor.render(y.scene, y.view, np.ones((10, 40)))),
    (ValueError, "(?i)nan", lambda y: y.sensor.render(y.scene, y.view, np.full((20, 20), np.nan))),
    (ValueError, "radius is -1", lambda y: y.scene.add_light(sv.Light.point([0, 0, 1], radius=-1))),
])
def test_bad_input_is_named_and_loses_nothing(error: type, words: str,
                                              call: Callable[[Yard], None]) -> None:
    yard = Yard()
    yard.lit()
    with pytest.raises(error, match=words):
        call(yard)
    assert_array_equal(yard.sensor.lit(yard.sun), expected_lit())
    assert_array_equal(yard.lit(), expected_lit())


def test_wrong_kinds_of_argument_are_type_errors() -> None:
    scene = sv.Scene()
    with pytest.raises(TypeError, match="give a shadowvol.Light"):
        scene.add_light([0, 1, 0])
    with pytest.raises(TypeError, match="give a shadowvol.Scene"):
        sv.Sensor(8, 8).render(None, None)
