"""Times the rover example's camera beside MuJoCo's own renderer, both with shadows, at 640x480."""

import statistics
import sys
import time
from pathlib import Path
from typing import Callable

import mujoco
from OpenGL import GL

import shadowvol as sv
from shadowvol.mujoco import MujocoScene

EXAMPLE = Path(__file__).parents[2] / "examples/mujoco"


def main() -> None:
    sys.path.append(str(EXAMPLE))
    from rover import picture

    model = mujoco.MjModel.from_xml_path(str(EXAMPLE / "rover.xml"))
    data = mujoco.MjData(model)
    mujoco.mj_forward(model, data)
    scene, sensor = MujocoScene(model, data), sv.Sensor(640, 480)
    camera = scene.add_camera("watch", 640 / 480)

    def our_mask() -> object:
        scene.update()
        sensor.render(scene, camera)
        return sensor.lit(scene.lights["sun"])

    def our_picture() -> object:
        scene.update()
        sensor.render(scene, camera)
        return picture(model, scene, sensor)

    def theirs(shadow_size: int, samples: int) -> Callable[[], object]:
        model.vis.quality.shadowsize, model.vis.quality.offsamples = shadow_size, samples
        renderer = mujoco.Renderer(model, 480, 640)

        def render() -> object:
            renderer.update_scene(data, "watch")
            return renderer.render()
        return render

    ways = {
        "shadowvol, the mask": our_mask,
        "shadowvol, the picture, shaded by NumPy": our_picture,
        "MuJoCo, its defaults": theirs(model.vis.quality.shadowsize, model.vis.quality.offsamples),
        "MuJoCo, a 1024 shadow map and no multisampling": theirs(1024, 0),
    }
    print("MuJoCo", mujoco.__version__, "draws with", GL.glGetString(GL.GL_RENDERER).decode())
    seconds: dict[str, list[float]] = {name: [] for name in ways}
    data.ctrl[:] = 4
    for _ in range(20):
        mujoco.mj_step(model, data, nstep=40)
        for name, way in ways.items():
            start = time.perf_counter()
            way()
            seconds[name].append(time.perf_counter() - start)
    for name, times in seconds.items():
        print(f"{name}: {1e3 * statistics.median(times):.2f} ms")


if __name__ == "__main__":
    main()
