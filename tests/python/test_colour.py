"""The sensor's colour, barycentrics and batches, against formulas and rays written out in NumPy."""

from dataclasses import replace
from typing import Any

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import shadowvol as sv

WIDTH, HEIGHT = 83, 70  # Neither fills a block, or a register.
SQUARE = np.array([[-1.0, -1, 0], [1, -1, 0], [1, 1, 0], [-1, 1, 0]])
HALVES = np.array([[0, 1, 2], [0, 2, 3]])
GLOW = sv.Material((1, 1, 1), emission=1)
FROM_ABOVE = sv.View(sv.pose([0, 0, 5]), sv.pose(scale=[1, 1, -0.1]), ambient=(0, 0, 0))


def ball(rings: int) -> tuple[np.ndarray, np.ndarray]:
    """Of radius 1, and facing outward."""
    down, around = np.mgrid[:rings + 1, :2 * rings] * np.pi / rings
    points = np.stack([np.sin(down) * np.cos(around), np.sin(down) * np.sin(around), -np.cos(down)])
    n = np.arange(down.size).reshape(down.shape)
    turned = np.roll(n, -1, axis=1)
    quads = np.stack([n[:-1], turned[:-1], turned[1:], n[1:]], axis=-1)
    return points.reshape(3, -1).T.round(12) + 0.0, quads[..., HALVES].reshape(-1, 3)


def camera(eye: Any, target: Any = (0, 0, 0), **fields: Any) -> sv.View:
    lens = sv.perspective(0.9, WIDTH / HEIGHT)
    return sv.View(sv.look_at(eye, target, (0, 0, 1)), lens, **fields)


def render(scene: sv.Scene, view: sv.View, width: int = WIDTH, height: int = HEIGHT,
           **config: Any) -> sv.Sensor:
    sensor = sv.Sensor(width, height, colour=True, **config)
    sensor.render(scene, scene.add_view(view))
    return sensor


def rays(view: sv.View) -> np.ndarray:
    """Of a perspective, each to a depth of 1."""
    y, x = (np.mgrid[:HEIGHT, :WIDTH] + 0.5) / [[[HEIGHT]], [[WIDTH]]] * 2 - 1
    ahead = np.stack([x / view.projection[0, 0], -y / view.projection[1, 1], -np.ones_like(x)], -1)
    return ahead @ view.pose[:3, :3].T


def points_of(sensor: sv.Sensor, view: sv.View) -> np.ndarray:
    return view.pose[:3, 3] + rays(view) * np.nan_to_num(sensor.depth(), posinf=1)[..., np.newaxis]


def unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)


def dot(a: Any, b: Any) -> np.ndarray:
    return (a * b).sum(axis=-1, keepdims=True)


def yard() -> tuple[sv.Scene, list[sv.OccluderId], sv.LightId, sv.View]:
    """Something of every kind."""
    scene, random = sv.Scene(), np.random.default_rng(1)
    image = scene.add_texture(random.integers(0, 256, (37, 50, 4), np.uint8), srgb=True)
    cube = scene.add_texture(random.integers(0, 256, (6, 9, 9, 3), np.uint8))
    points, triangles = ball(9)
    mesh = scene.add_mesh(points, triangles, normals=points, texcoords=points[:, 1:],
                          colours=np.abs(points))
    tiles = scene.add_material(sv.Material(texture=image, texture_matrix=sv.pose(scale=5)))
    scene.add_occluder(scene.add_mesh(SQUARE, HALVES), sv.pose(scale=9), material=tiles)
    balls = [scene.add_occluder(mesh, sv.pose([x, 0, 1], scale=0.8), front_only=True,
                                material=scene.add_material(material))
             for x, material in [(-2, sv.Material(texture=image, specular=1)),
                                 (0, sv.Material(texture=cube)), (2, sv.Material((1, 1, 1, 0.5)))]]
    scene.add_light(sv.Light.directional([1, -1, 2], angular_radius=0.05, colour=(0.5, 0.5, 0.4)))
    lamp = scene.add_light(replace(sv.Light.spot([-1, -2, 4], [0, 0.4, -1], 0.7), spot_exponent=3))
    return scene, balls, lamp, camera([1, -6, 2], sky=cube)


@pytest.mark.parametrize("srgb, shininess, spot",
                         [(False, 20, 4), (True, 33.3, 2.5), (False, 400, 1)])
def test_colour_follows_its_formula(srgb: bool, shininess: float, spot: float) -> None:
    scene, view = sv.Scene(), camera([1, -5, 3], ambient=(0.1, 0.05, 0), sky_colour=(0.2, 0.4, 0.6))
    paint = sv.Material((0.9, 0.6, 0.3), emission=0.05, specular=0.7, shininess=shininess)
    material = scene.add_material(paint)
    scene.add_occluder(scene.add_mesh(SQUARE, HALVES), sv.pose(scale=3), material=material)
    scene.add_occluder(scene.add_mesh(*ball(5)), sv.pose([0, 0, 1.2]), material=material)
    lamp = replace(sv.Light.spot([-2, 1, 4], [0.4, -0.2, -1], 0.6, range=9, colour=(1.5, 2, 3)),
                   ambient=(0.1, 0.1, 0.2), attenuation=(1, 0.1, 0.05), spot_exponent=spot)
    lights = [lamp, sv.Light.directional([2, 1, 3], angular_radius=0.1, colour=(0.5, 0.4, 0.3)),
              sv.Light.directional([-1, -1, 0.5], layers=0, colour=(0.2, 0.2, 0.2))]
    ids = [scene.add_light(light) for light in lights]
    sensor = render(scene, view, srgb=srgb)

    points, normals = points_of(sensor, view), sensor.normals()
    expected = np.multiply(paint.colour, np.add(paint.emission, view.ambient))
    for light, its in zip(lights, ids):
        offset = light.position[:3] - points * light.position[3]
        toward, strength = unit(offset), sensor.shares(its)[..., np.newaxis]
        if light is lamp:
            d = np.linalg.norm(offset, axis=-1, keepdims=True)
            strength = strength * (1 - (d / 9) ** 2) ** 2 / (1 + 0.1 * d + 0.05 * d * d)
            strength = strength * dot(-toward, unit(np.array(lamp.axis))).clip(0) ** spot
        facing = dot(normals, toward).clip(0)
        shine = dot(normals, unit(toward - unit(rays(view)))).clip(0) ** shininess * (facing > 0)
        expected = expected + strength * (
            paint.colour * (light.ambient + light.colour * facing) + 0.7 * shine * light.specular)
    expected = expected.clip(0, 1)
    expected[sensor.occluders() < 0] = view.sky_colour
    if srgb:
        expected = 1.055 * expected ** (1 / 2.4) - 0.055
    assert 0.1 < np.mean((sensor.shares(ids[1]) < 1) & (sensor.occluders() >= 0)) < 0.9
    assert_allclose(sensor.colour(), 255 * expected, atol=0.6)


@pytest.mark.parametrize("by_texcoords", [False, True])
def test_a_texture_lies_as_it_was_given_and_repeats(by_texcoords: bool) -> None:
    scene, texels = sv.Scene(), np.random.default_rng(2).integers(0, 256, (5, 7, 3), np.uint8)
    matrix = sv.pose([1, 1, 0], scale=[1, -1, 1])  # Two repeats each way, from the top left.
    texcoords = (SQUARE @ matrix[:3, :3].T + matrix[:3, 3])[:, :2] if by_texcoords else None
    material = replace(GLOW, texture=scene.add_texture(texels),
                       texture_matrix=np.eye(4) if by_texcoords else matrix)
    scene.add_occluder(scene.add_mesh(SQUARE, HALVES, texcoords=texcoords),
                       material=scene.add_material(material))
    assert_allclose(render(scene, FROM_ABOVE, 14, 10).colour(), np.tile(texels, (2, 2, 1)), atol=1)


@pytest.mark.parametrize("srgb", [False, True])
def test_a_distant_chequer_is_its_mean(srgb: bool) -> None:
    scene = sv.Scene()
    chequer = np.indices((30, 30, 3), np.uint8)[:2].sum(axis=0, dtype=np.uint8) % 2 * np.uint8(255)
    material = replace(GLOW, texture=scene.add_texture(chequer, srgb=srgb),
                       texture_matrix=sv.pose(scale=100))
    scene.add_occluder(scene.add_mesh(SQUARE, HALVES), sv.pose(scale=50),
                       material=scene.add_material(material))
    sensor = render(scene, camera([0, -9, 4]))
    assert_allclose(sensor.colour()[sensor.occluders() == 0], 127.5, atol=3)


def test_a_cube_is_laid_out_as_in_opengl() -> None:
    # Each texel holds its own direction, by table 8.19 of the specification.
    t, s = (np.mgrid[:32, :32] + 0.5) / 16 - 1
    one = np.ones_like(s)
    faces = [(one, -t, -s), (-one, -t, s), (s, one, t), (s, -one, -t), (s, -t, one), (-s, -t, -one)]
    texels = np.rint(127.5 + 127.5 * unit(np.moveaxis(faces, 1, -1))).astype(np.uint8)
    scene, turn = sv.Scene(), sv.look_at([1, 2, 3], [0, 0, 0])[:3, :3]
    sky = scene.add_texture(texels)
    for eye in np.indices((2, 2, 2)).reshape(3, -1).T - 0.5:
        view = camera(eye, sky=sky, sky_matrix=turn)
        expected = 127.5 + 127.5 * unit(rays(view)) @ turn.T
        assert_allclose(render(scene, view).colour(), expected, atol=4)


@pytest.mark.parametrize("deformed", [False, True])
def test_a_smooth_ball_has_no_jagged_terminator(deformed: bool) -> None:
    (points, triangles), scene = ball(12), sv.Scene()
    mesh = scene.add_mesh(points, triangles, normals=points)
    if deformed:
        scene.deform(mesh, points[:, [1, 2, 0]], points[:, [1, 2, 0]])
    scene.add_occluder(mesh, material=scene.add_material(sv.Material((1, 1, 1))))
    toward = unit(np.array([1, 0.6, 0.3]))
    sun = scene.add_light(sv.Light.directional(toward))
    view = camera([0.4, -2.6, 0.5], ambient=(0, 0, 0))
    sensor = render(scene, view)
    cosine, red = dot(unit(points_of(sensor, view)), toward)[..., 0], sensor.colour()[..., 0]
    on_ball, lit = sensor.occluders() == 0, sensor.lit(sun)
    assert (on_ball & ~lit & (cosine > 0.04)).any()  # The mask does have one.
    assert red[:, :-1][(on_ball & ~lit)[:, 1:] & lit[:, :-1]].max(initial=0) <= 4
    assert red[:, 1:][(on_ball & ~lit)[:, :-1] & lit[:, 1:]].max() <= 4
    assert_allclose(red[on_ball & (cosine > 0.45)], 255 * cosine[on_ball & (cosine > 0.45)], atol=2)


@pytest.mark.parametrize("samples", [4, 9, 16])
def test_antialiasing_gives_an_edge_its_coverage(samples: int) -> None:
    scene = sv.Scene()
    scene.add_occluder(scene.add_mesh(SQUARE, HALVES), material=scene.add_material(GLOW))
    for axis in (0, 1):
        for covered in range(samples + 1):
            view = replace(FROM_ABOVE, pose=sv.pose(np.eye(3)[axis] * 2 * (1 - covered / samples)))
            sensor = render(scene, view, 1, 1, samples=samples)
            assert abs(sensor.colour()[0, 0, 0] - 255 * covered / samples) <= 0.51


def test_colour_changes_no_other_image() -> None:
    scene, _, lamp, view = yard()
    plain = sv.Sensor(WIDTH, HEIGHT)
    plain.render(scene, scene.add_view(view))
    for sensor in render(scene, view), render(scene, view, samples=4):
        for name in ("depth", "normals", "occluders", "triangles", "mask"):
            assert_array_equal(getattr(sensor, name)(), getattr(plain, name)())
    with pytest.raises(RuntimeError, match="colour=True"):
        plain.colour()


@pytest.mark.parametrize("rings", [3, 60])
@pytest.mark.parametrize("mirror", [1, -1])
@pytest.mark.parametrize("kind", ["around the eye", "inside out", "open", "solid"])
def test_only_fronts_are_seen_and_both_sides_cast(kind: str, mirror: int, rings: int) -> None:
    (points, triangles), scene = ball(rings), sv.Scene()
    triangles = triangles[:len(triangles) // 2] if kind == "open" else triangles
    triangles = triangles[:, ::-1] if kind == "inside out" else triangles
    place = sv.pose([0, 0, 2], sv.look_at([3, 1, 0], [0, 0, 0])[:3, :3], [mirror, 1, 1])
    scene.add_occluder(scene.add_mesh(points, triangles), place, front_only=True)
    scene.add_occluder(scene.add_mesh(SQUARE, HALVES), sv.pose(scale=20))
    toward = np.array([0.3, -0.5, 1])
    sun = scene.add_light(sv.Light.directional(toward))
    view = camera([0.1, -0.2, 2.1] if kind == "around the eye" else [0.7, -2.5, 4], [0, 1, 0])
    sensor = render(scene, view, barycentrics=True)

    seen = sensor.occluders() == 0
    assert seen.any() == (kind != "around the eye")
    corners = points[triangles[sensor.triangles()[seen]]]
    fronts = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
    assert (dot(fronts, rays(view)[seen] @ place[:3, :3]) < 0).all()
    on_floor = sensor.occluders() == 1
    lifted = points_of(sensor, view)[on_floor] + [0, 0, 1e-4]
    blocked = sv.PointQuery().shares(scene, sun, lifted) == 0
    assert blocked.sum() > 30
    assert np.count_nonzero(sensor.lit(sun)[on_floor] == blocked) <= 2


def test_a_sheet_in_both_windings_has_two_fronts() -> None:
    scene = sv.Scene()
    sheet = scene.add_mesh(SQUARE, np.vstack([HALVES, HALVES[:, ::-1]]))
    scene.add_occluder(sheet, front_only=True)
    for height in (-2, 2):
        assert np.mean(render(scene, camera([0, -1, height])).occluders() == 0) > 0.3


def test_translucent_things_blend_from_far_to_near_and_cast() -> None:
    scene = sv.Scene()
    square = scene.add_mesh(SQUARE, HALVES)
    for z, colour in [(3, (1, 0, 0, 0.5)), (-1, (0, 1, 0, 0.9)), (0, (1, 1, 1, 1)),
                      (1, (0, 0, 1, 0.25))]:
        material = scene.add_material(sv.Material(colour))
        scene.add_occluder(square, sv.pose([0, 0, z]), material=material)
    scene.add_light(sv.Light.directional([0, 0, 1], colour=(0.6, 0.6, 0.6)))
    sensor = render(scene, replace(FROM_ABOVE, ambient=(0.2, 0.2, 0.2)))
    # The white one is in shadow, and hides the green one.
    expected = 0.5 * (0.75 * 0.2 + 0.25 * np.array([0, 0, 0.8])) + 0.5 * np.array([0.8, 0, 0])
    assert_allclose(sensor.colour() - 255 * expected, 0, atol=0.6)
    assert (sensor.occluders() == 0).all()


def test_each_of_many_small_occluders_has_its_own_colour() -> None:
    scene, random = sv.Scene(), np.random.default_rng(5)
    square, colours = scene.add_mesh(SQUARE, HALVES), random.random((300, 3))
    for colour in colours:
        scene.add_occluder(square, sv.pose(random.uniform(-1, 1, 3), scale=0.05),
                           material=scene.add_material(replace(GLOW, colour=colour)))
    sensor = render(scene, FROM_ABOVE)
    assert_allclose(sensor.colour(), 255 * np.vstack([colours, [0, 0, 0]])[sensor.occluders()],
                    atol=0.51)


@pytest.mark.parametrize("flat", [False, True])
def test_the_sky_hides_what_is_beyond_its_distance(flat: bool) -> None:
    scene = sv.Scene()
    scene.add_occluder(scene.add_mesh(SQUARE, HALVES), sv.pose(scale=50),
                       material=scene.add_material(GLOW))
    view = replace(FROM_ABOVE if flat else camera([0, -1, 4.6]), sky_distance=5.07)
    sensor = render(scene, view)
    y, x = (np.mgrid[:HEIGHT, :WIDTH] + 0.5) / [[[HEIGHT]], [[WIDTH]]] * 2 - 1
    distance = (np.sqrt(x * x + y * y + 25) if flat else
                np.linalg.norm(points_of(sensor, view) - view.pose[:3, 3], axis=-1))
    assert 0.2 < np.mean(distance < 5.07) < 0.8
    assert np.count_nonzero((sensor.colour()[..., 0] == 255) != (distance < 5.07)) <= 2


def test_barycentrics_give_back_each_point() -> None:
    (points, triangles), scene, random = ball(20), sv.Scene(), np.random.default_rng(3)
    triangles, place = random.permuted(triangles, axis=1), sv.pose([0, 0, 1], scale=[-1, 2, 1])
    scene.add_occluder(scene.add_mesh(points, triangles), place)
    view = camera([1, -4, 2])
    sensor = render(scene, view, barycentrics=True)
    seen, weights = sensor.occluders() == 0, sensor.barycentrics()
    a, b, c = (points @ place[:3, :3].T + place[:3, 3])[triangles[sensor.triangles()[seen]].T]
    found = a + (b - a) * weights[seen][:, :1] + (c - a) * weights[seen][:, 1:]
    assert seen.any() and not weights[~seen].any()
    assert_allclose(found, points_of(sensor, view)[seen], atol=1e-4)


def test_the_same_bits_on_any_threads_and_instruction_set() -> None:
    scene, _, _, view = yard()
    first = render(scene, view, max_threads=1, instruction_set="baseline", samples=4, srgb=True)
    assert len(np.unique(first.colour())) > 200
    for threads in (1, 3):
        assert_array_equal(render(scene, view, max_threads=threads, samples=4, srgb=True).colour(),
                           first.colour())


@pytest.mark.parametrize("threads", [1, 3])
def test_a_batch_is_its_states_one_by_one(threads: int) -> None:
    (scene, balls, lamp, view), random = yard(), np.random.default_rng(4)
    poses = sv.pose(random.uniform([-2, -2, 0], 2, (7, 3, 3)))
    views = [replace(view, pose=sv.look_at([x, -6, 2], [0, 0, 0], [0, 0, 1])) for x in range(7)]
    lamps = [sv.Light.point([x, -2, 4], colour=random.random(3)) for x in range(7)]
    sensor, before = sv.Sensor(WIDTH, HEIGHT, max_threads=threads), render(scene, view).colour()
    batch = sensor.render_batch(scene, views, balls, poses, {lamp: lamps})
    unmoved = sensor.render_batch(scene, [view] * 3, images=["colour"])
    assert unmoved.depth is None and (unmoved.colour == before).all()
    for state in range(7):
        scene.set_poses(balls, poses[state])
        scene.set_light(lamp, lamps[state])
        alone = render(scene, views[state])
        for name in batch._fields:
            assert_array_equal(getattr(batch, name)[state], getattr(alone, name)())
    assert sensor.render_batch(scene, []).colour.shape == (0, HEIGHT, WIDTH, 3)


def test_bad_input_is_refused_by_name() -> None:
    scene, balls, lamp, view = yard()
    sensor, material = sv.Sensor(1024, 1024), scene.occluder(balls[0]).material
    image, flat = scene.material(material).texture, scene.add_mesh(SQUARE, HALVES)
    lost = np.tile(np.eye(4), (2, 3, 1, 1))
    lost[1, 2, 0, 3] = np.nan
    for words, action in {
        r"texels has shape \(4, 4\)": lambda: scene.add_texture(np.zeros((4, 4), np.uint8)),
        r"shape \(6, 2, 3, 3\)": lambda: scene.add_texture(np.zeros((6, 2, 3, 3), np.uint8)),
        "Texture.width is 0": lambda: scene.add_texture(np.zeros((4, 0, 3), np.uint8)),
        "normals holds 3": lambda: scene.add_mesh(SQUARE, HALVES, normals=SQUARE[:3]),
        r"normals\[0\]": lambda: scene.add_mesh(SQUARE, HALVES, normals=SQUARE + np.inf),
        "texcoords has nan": lambda: scene.add_mesh(SQUARE, HALVES, texcoords=[[np.nan, 0]] * 4),
        "built with none": lambda: scene.deform(flat, SQUARE, SQUARE),
        "alpha of 2": lambda: scene.add_material(sv.Material((1, 1, 1, 2))),
        "Light.colour has -1": lambda: scene.add_light(sv.Light([0, 0, 0, 1], colour=(-1, 0, 0))),
        "give a cube": lambda: scene.add_view(replace(view, sky=image)),
        "used by 1 occluder": lambda: scene.remove(material),
        "used by 2 material": lambda: scene.remove(image),
        "samples is 3": lambda: sv.Sensor(samples=3),
        "1025 states": lambda: sensor.render_batch(scene, [view] * 1025),
        "poses has shape": lambda: sensor.render_batch(scene, [view], balls, lost),
        "in state 1, a pose has nan": lambda: sensor.render_batch(scene, [view] * 2, balls, lost),
        "lights holds 0": lambda: sensor.render_batch(scene, [view], lights={lamp: []}),
    }.items():
        with pytest.raises(ValueError, match=words):
            action()
    scene.remove(balls[0])
    scene.remove(material)
    with pytest.raises(ValueError, match="stale"):
        scene.add_occluder(flat, material=material)
