"""Models for the tests and the benchmark: dm_control's suite, and robots of dense meshes."""

import importlib.util
from pathlib import Path

import mujoco
import numpy as np

# Only its files are read, so none of its dependencies need be installed.
SUITE = Path(importlib.util.find_spec("dm_control").origin).with_name("suite")
SUITE_NAMES = sorted(path.stem for path in SUITE.glob("*.xml"))
# The number of arms, and of rings along each of their seven links.
ROBOTS = {"two_arms": (2, 56), "five_arms": (5, 86)}

# The setting that most published robots stand in.
STAGE = """
<mujoco>
  <statistic extent="1.6" center="0 0 .5"/>
  <visual>
    <headlight diffuse=".6 .6 .6" ambient=".3 .3 .3" specular="0 0 0"/>
    <rgba haze=".15 .25 .35 1"/>
    <global azimuth="120" elevation="-20"/>
  </visual>
  <asset>
    <texture type="skybox" builtin="gradient" rgb1=".3 .5 .7" rgb2="0 0 0" width="256"
             height="1536"/>
    <texture name="tiles" type="2d" builtin="checker" mark="edge" rgb1=".2 .3 .4" rgb2=".1 .2 .3"
             markrgb=".8 .8 .8" width="300" height="300"/>
    <texture name="stripes" type="2d" builtin="checker" rgb1=".95 .6 .1" rgb2=".15 .15 .15"
             width="64" height="64"/>
    <texture name="dice" type="cube" builtin="flat" mark="cross" rgb1=".8 .2 .2" rgb2=".2 .6 .3"
             markrgb="1 1 1" width="64"/>
    <material name="floor" texture="tiles" texuniform="true" texrepeat="5 5"/>
    <material name="striped" texture="stripes" specular=".3"/>
    <material name="dice" texture="dice"/>
    <material name="shell" rgba=".85 .87 .9 1" specular=".5" shininess=".3"/>
  </asset>
  <worldbody>
    <light pos="0 0 3" dir=".4 .3 -1" directional="true" diffuse=".5 .5 .5"/>
    <camera name="front" pos="0 -1.9 .85" xyaxes="1 0 0 0 .25 1"/>
    <geom type="plane" size="0 0 .05" material="floor"/>
    <geom type="box" size=".9 .45 .02" pos="0 0 .2" rgba=".55 .4 .28 1"/>
    <geom type="box" size=".7 .3 .09" pos="0 0 .09" rgba=".3 .3 .3 1"/>
    <geom type="box" size=".06 .06 .06" pos=".1 -.3 .28" euler="0 0 30" material="dice"/>
    <geom type="sphere" size=".08" pos="-.2 -.3 .3" rgba=".3 .8 .9 .4"/>
  </worldbody>
</mujoco>"""


def add_link(spec: mujoco.MjSpec, name: str, rings: int, lobes: int, textured: bool) -> None:
    """A closed, fluted shell of 2 * rings**2 triangles."""
    v, u = np.mgrid[:rings + 1, :rings + 1] / rings
    radius = np.sin(np.pi * v).clip(0) ** 0.4 * (0.04 + 0.005 * np.cos(2 * np.pi * (lobes * u + v)))
    points = np.stack([radius * np.cos(2 * np.pi * u), radius * np.sin(2 * np.pi * u),
                       0.065 - 0.08 * np.cos(np.pi * v)], axis=-1).round(7).reshape(-1, 3) + 0.0
    n = np.arange(len(points)).reshape(u.shape)
    quads = np.stack([n[:-1, :-1], n[:-1, 1:], n[1:, 1:], n[1:, :-1]], axis=-1)
    corners = quads[..., [0, 1, 2, 0, 2, 3]].reshape(-1, 3)
    points, welded = np.unique(points, axis=0, return_inverse=True)
    faces = welded.ravel()[corners]
    kept = (faces != np.roll(faces, 1, axis=1)).all(axis=1)
    mesh = spec.add_mesh(name=name, uservert=points.ravel(), userface=faces[kept].ravel())
    if textured:
        mesh.usertexcoord = np.stack([4 * u, 3 * v], axis=-1).ravel()
        mesh.userfacetexcoord = corners[kept].ravel()


def robot(arms: int, rings: int) -> mujoco.MjModel:
    spec = mujoco.MjSpec.from_string(STAGE)
    for arm, x in enumerate(np.linspace(-0.55, 0.55, arms)):
        body = spec.worldbody
        for link in range(7):
            name = f"{arm}.{link}"
            add_link(spec, name, rings, 3 + (arm + link) % 5, textured=link % 3 == 1)
            body = body.add_body(name=name, pos=[0, 0, 0.13] if link else [x, 0.1, 0.22])
            body.add_joint(axis=[link % 2, 1 - link % 2, 0])
            body.add_geom(type=mujoco.mjtGeom.mjGEOM_MESH, meshname=name, contype=0, conaffinity=0,
                          material="striped" if link % 3 == 1 else "shell")
    # It is inside the last link, and looks back at the first arm.
    body.add_camera(name="wrist", pos=[0, 0, 0.1], fovy=70, targetbody="0.1",
                    mode=mujoco.mjtCamLight.mjCAMLIGHT_TARGETBODY)
    return spec.compile()


def load(name: str) -> mujoco.MjModel:
    """With multisampling off, and room for MuJoCo to draw 640x480."""
    model = (robot(*ROBOTS[name]) if name in ROBOTS else
             mujoco.MjModel.from_xml_path(str(SUITE / f"{name}.xml")))
    model.vis.quality.offsamples = 0
    model.vis.global_.offwidth, model.vis.global_.offheight = 640, 480
    return model


def posed(model: mujoco.MjModel, seed: int, spread: float = 0.4) -> mujoco.MjData:
    """A state whose hinges are turned at random."""
    data = mujoco.MjData(model)
    hinges = model.jnt_qposadr[model.jnt_type == int(mujoco.mjtJoint.mjJNT_HINGE)]
    data.qpos[hinges] += np.random.default_rng(seed).uniform(-spread, spread, len(hinges))
    mujoco.mj_forward(model, data)
    return data
