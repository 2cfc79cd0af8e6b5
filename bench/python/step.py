"""Times a sensor step from Python and from C++: 1,000 poses to a 640x480 mask."""

import ctypes
import statistics
import sys
import time

import numpy as np

import shadowvol as sv

OCCLUDERS, STEPS = 1000, 100


def torus(rings: int, sides: int) -> tuple[np.ndarray, np.ndarray]:
    ring, side = np.mgrid[:rings, :sides].reshape(2, -1)
    around, across = ring * 2 * np.pi / rings, side * 2 * np.pi / sides
    radius = 0.7 + 0.3 * np.cos(across)
    points = np.stack([radius * np.cos(around), radius * np.sin(around), 0.3 * np.sin(across)], 1)
    corners = [(0, 0), (1, 0), (1, 1), (0, 0), (1, 1), (0, 1)]
    triangles = [(ring + i) % rings * sides + (side + j) % sides for i, j in corners]
    return points, np.stack(triangles, 1).reshape(-1, 3)


def pointer(array: np.ndarray) -> ctypes.c_void_p:
    return np.ascontiguousarray(array).ctypes.data_as(ctypes.c_void_p)


def compare(cpp: ctypes.CDLL, rings: int, sides: int) -> None:
    vertices, triangles = torus(rings, sides)
    sun, eye = np.array([0.4, 0.3, 1]), sv.look_at([0, -30, 22], [0, 0, 0], [0, 0, 1])
    projection = sv.perspective(aspect=640 / 480)
    cpp.set_up(pointer(vertices), len(vertices), pointer(triangles), triangles.size, OCCLUDERS,
               pointer(sun), pointer(eye.T), pointer(projection.T))
    scene, sensor = sv.Scene(), sv.Sensor(640, 480)
    mesh = scene.add_mesh(vertices, triangles)
    occluders = [scene.add_occluder(mesh) for _ in range(OCCLUDERS)]
    light = scene.add_light(sv.Light.directional(sun))
    view = scene.add_view(sv.View(eye, projection))

    random = np.random.default_rng(1)
    places = random.uniform([-15, -15, 0], [15, 15, 5], (OCCLUDERS, 3))
    words = np.empty((480, 640), np.uint32)
    from_cpp, from_python = [], []
    for _ in range(STEPS):
        poses = sv.pose(places, np.linalg.qr(random.normal(size=(OCCLUDERS, 3, 3)))[0])
        from_cpp.append(cpp.step(pointer(poses.transpose(0, 2, 1)), pointer(words)))
        start = time.perf_counter()
        scene.set_poses(occluders, poses)
        sensor.render(scene, view)
        lit = sensor.lit(light)
        from_python.append(time.perf_counter() - start)
        assert np.array_equal(lit, words[::-1])
    in_cpp, in_python = statistics.median(from_cpp), statistics.median(from_python)
    print(f"{len(triangles)} triangles each: C++ {1e3 * in_cpp:.2f} ms, "
          f"Python {1e3 * in_python:.2f} ms, {in_python / in_cpp - 1:+.1%}")


if __name__ == "__main__":
    library = ctypes.CDLL(sys.argv[1])
    library.step.restype = ctypes.c_double
    compare(library, 4, 3)
    compare(library, 24, 12)
