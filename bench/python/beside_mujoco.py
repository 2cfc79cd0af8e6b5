"""Times shadowvol's Renderer beside MuJoCo's, from an MjData to an array, and then its batches.

Each draws on one thread, which is where each makes the most of a second of CPU. MuJoCo has a 1024
shadow map or none, and no reflections. Neither multisamples.
"""

import argparse
import os
import statistics
import sys
import time
from pathlib import Path
from typing import Any, Sequence

os.environ.setdefault("LP_NUM_THREADS", "0")
sys.path.append(str(Path(__file__).parents[2] / "tests/mujoco"))

import models  # noqa: E402
import mujoco  # noqa: E402
import numpy as np  # noqa: E402
from PIL import Image  # noqa: E402

from shadowvol.mujoco import Renderer  # noqa: E402

SIZES = [(64, 64), (224, 224), (480, 640)]


def pictures_per_second(renderer: Any, datas: Sequence[Any], cameras: int, seconds: float) -> float:
    """Of CPU time, taking the states and the cameras in turn."""
    def cycle(first: int) -> None:
        for camera in range(cameras):
            renderer.update_scene(datas[(first + camera) % len(datas)], camera)
            renderer.render()

    cycle(0)
    start, cycles = time.process_time(), 0
    while time.process_time() - start < seconds:
        cycles += 1
        cycle(cycles)
    return cycles * cameras / (time.process_time() - start)


def theirs(model: mujoco.MjModel, size: tuple[int, int], shadow_size: int) -> mujoco.Renderer:
    model.vis.quality.shadowsize = shadow_size
    model.vis.global_.offheight, model.vis.global_.offwidth = size
    renderer = mujoco.Renderer(model, *size)
    renderer.scene.flags[mujoco.mjtRndFlag.mjRND_REFLECTION] = False
    return renderer


def race(names: Sequence[str], seconds: float) -> None:
    print("model, size: shadowvol, MuJoCo, MuJoCo with no shadows; and shadowvol's lead over each")
    leads = []
    for name in names:
        model = models.load(name)
        trial = [models.posed(model, seed) for seed in range(7)], model.ncam, seconds
        for size in SIZES:
            rates = []
            for shadow_size in (0, 1024):
                with theirs(model, size, shadow_size) as renderer:
                    rates.insert(0, pictures_per_second(renderer, *trial))
            with Renderer(model, *size, max_threads=1) as renderer:
                ours = pictures_per_second(renderer, *trial)
            leads.append([ours / rate for rate in rates])
            print(f"{name}, {size[1]}x{size[0]}: {ours:.0f}, {rates[0]:.1f}, {rates[1]:.1f}; "
                  f"{leads[-1][0]:.1f}x, {leads[-1][1]:.2f}x", flush=True)
    for what, column in zip(("with", "without"), zip(*leads)):
        print(f"against MuJoCo {what} shadows: {statistics.geometric_mean(column):.1f}x as a "
              f"geometric mean, and {min(column):.2f}x at worst")


def batches(name: str) -> None:
    model = models.load(name)
    datas = [models.posed(model, seed) for seed in range(64)] * 16
    print(f"{name}, {model.nmeshface} triangles, {len(datas)} states at 64x64:")
    for threads in (2, 1):
        with Renderer(model, 64, 64, max_threads=threads) as renderer:
            renderer.render_batch(datas[:1], 0)
            peak = Path("/proc/self/clear_refs")
            peak.write_text("5")  # Resets the peak to what is in use now.
            before, start = resident_peak(), time.perf_counter()
            images = renderer.render_batch(datas, 0)
            rate = len(datas) / (time.perf_counter() - start)
            grown = resident_peak() - before - sum(each.nbytes for each in images)
            del images
        print(f"  {threads} thread(s): {rate:.0f} a second, and {grown / 1e6:.0f} MB more than "
              "one state, besides the images")


def resident_peak() -> int:
    lines = Path("/proc/self/status").read_text().splitlines()
    return next(1024 * int(line.split()[1]) for line in lines if line.startswith("VmHWM"))


def side_by_side(path: str) -> None:
    """MuJoCo's picture at its default quality, but for reflections, and then ours."""
    model = models.load("two_arms")
    model.vis.quality.offsamples = 4
    data, size = models.posed(model, 3, spread=0.8), (330, 440)
    pictures = []
    with theirs(model, size, 4096) as first, Renderer(model, *size) as second:
        for renderer in first, second:
            renderer.update_scene(data, "front")
            pictures.append(renderer.render())
    gap = np.full((size[0], 6, 3), 255, np.uint8)
    Image.fromarray(np.hstack([pictures[0], gap, pictures[1]])).save(path, optimize=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=[*models.SUITE_NAMES, *models.ROBOTS])
    parser.add_argument("--seconds", type=float, default=0.2, help="the least for each figure")
    parser.add_argument("--only", choices=["race", "batches"])
    parser.add_argument("--picture", help="write a pair of pictures there, and time nothing")
    options = parser.parse_args()
    if options.picture:
        side_by_side(options.picture)
        return
    print("MuJoCo", mujoco.__version__, "with MUJOCO_GL =", os.environ.get("MUJOCO_GL"))
    if options.only != "batches":
        race(options.names, options.seconds)
    if options.only != "race":
        batches("five_arms")


if __name__ == "__main__":
    main()
