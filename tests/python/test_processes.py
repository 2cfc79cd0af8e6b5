"""Threads, worker processes and small machines."""

import multiprocessing
import os
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from yard import Yard, expected_lit

import shadowvol as sv

inherited: list[Yard] = []


def moved_shadow(step: int) -> np.ndarray:
    yard = inherited.pop() if inherited else Yard()
    yard.scene.set_pose(yard.roof, sv.pose([1 - step / 2, 2, 3]))
    return yard.lit()


@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_workers_use_inherited_scenes_and_their_own(method: str) -> None:
    inherited[:] = [Yard()]
    inherited[0].lit()  # The parent's threads are running when it forks.
    with multiprocessing.get_context(method).Pool(2) as pool:
        images = pool.map_async(moved_shadow, [0, 1, 2] * 2, 1).get(timeout=120)
    assert_array_equal(images, [expected_lit(4 - step) for step in [0, 1, 2] * 2])
    assert_array_equal(moved_shadow(1), expected_lit(3))


def test_threads_may_share_a_scene_and_a_sensor() -> None:
    yard = Yard()

    def step(_: int) -> np.ndarray:
        yard.scene.set_pose(yard.roof, sv.pose([1, 2, 3]))
        return yard.lit()

    with ThreadPoolExecutor(4) as pool:
        assert_array_equal(list(pool.map(step, range(200))), [expected_lit()] * 200)


def test_the_gil_is_released() -> None:
    yard, sensor = Yard(), sv.Sensor(1000, 1000)
    go, ran = threading.Event(), threading.Event()
    other = threading.Thread(target=lambda: go.wait() and ran.set())
    other.start()
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1000)  # The other thread runs only if this one lets go.
    try:
        go.set()
        for _ in range(500):
            sensor.render(yard.scene, yard.view)
            if ran.is_set():
                break
        assert ran.is_set()
    finally:
        sys.setswitchinterval(interval)
        other.join()


def test_one_cpu_prints_no_warning() -> None:
    program = f"""
import os
os.sched_setaffinity(0, [{min(os.sched_getaffinity(0))}])
import shadowvol, yard
assert (yard.Yard().lit() == yard.expected_lit()).all()
shadowvol.Scene(max_threads=4)._frame()
"""
    done = subprocess.run([sys.executable, "-c", program], cwd=os.path.dirname(__file__),
                          capture_output=True, text=True, timeout=120)
    assert (done.returncode, done.stderr) == (0, "")
