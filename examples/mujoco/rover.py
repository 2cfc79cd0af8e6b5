"""Drives a rover into shade, printing its panel's sunlit share, and saves what a camera sees."""

import argparse
from pathlib import Path

import mujoco
from PIL import Image

import shadowvol as sv
from shadowvol.mujoco import MujocoScene, Renderer


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", default="mujoco-camera.png", help="the picture to write")
    out = parser.parse_args().out

    model = mujoco.MjModel.from_xml_path(str(Path(__file__).with_name("rover.xml")))
    data = mujoco.MjData(model)
    mujoco.mj_forward(model, data)
    scene, query = MujocoScene(model, data), sv.AreaQuery()

    data.ctrl[:] = 4
    print("time,sunlit_share")
    for _ in range(8):
        mujoco.mj_step(model, data, nstep=100)
        scene.update()
        areas = query.measure(scene, scene.lights["sun"], scene.geoms["panel"]).triangles
        top = slice(10, 12)  # A box's +Z face.
        print(f"{data.time:.1f},{areas.lit_area[top].sum() / areas.area[top].sum():.6f}")

    with Renderer(model, 480, 640) as renderer:
        renderer.update_scene(data, "watch")
        Image.fromarray(renderer.render()).save(out)


if __name__ == "__main__":
    main()
