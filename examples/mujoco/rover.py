"""Drives a rover into shade, printing its panel's sunlit share, and saves what a camera sees."""

import argparse
from pathlib import Path

import mujoco
import numpy as np
from PIL import Image

import shadowvol as sv
from shadowvol.mujoco import MujocoScene


def picture(model: mujoco.MjModel, scene: MujocoScene, sensor: sv.Sensor) -> np.ndarray:
    """Shades the sensor's last render: each geom's colour, under the sky and the sun."""
    sun, normals = scene.lights["sun"], sensor.normals()
    toward_sun = np.asarray(scene.light(sun).position, np.float32)[:3]
    light = 0.3 + 0.1 * normals[..., 2] + 0.6 * sensor.lit(sun) * np.abs(normals @ toward_sun)
    colours = 255 * np.vstack([model.geom_rgba[:, :3], np.float32([0.6, 0.75, 0.95])])
    geoms = scene.geom_image(sensor)
    light[geoms < 0] = 1
    return (colours.take(geoms, axis=0) * light[..., np.newaxis]).astype(np.uint8)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", default="mujoco-camera.png", help="the picture to write")
    out = parser.parse_args().out

    model = mujoco.MjModel.from_xml_path(str(Path(__file__).with_name("rover.xml")))
    data = mujoco.MjData(model)
    mujoco.mj_forward(model, data)
    scene = MujocoScene(model, data)
    camera = scene.add_camera("watch", 640 / 480)
    sensor, query = sv.Sensor(640, 480), sv.AreaQuery()

    data.ctrl[:] = 4
    print("time,sunlit_share")
    for _ in range(8):
        mujoco.mj_step(model, data, nstep=100)
        scene.update()
        areas = query.measure(scene, scene.lights["sun"], scene.geoms["panel"]).triangles
        top = slice(10, 12)  # A box's +Z face.
        print(f"{data.time:.1f},{areas.lit_area[top].sum() / areas.area[top].sum():.6f}")

    sensor.render(scene, camera)
    Image.fromarray(picture(model, scene, sensor)).save(out)


if __name__ == "__main__":
    main()
