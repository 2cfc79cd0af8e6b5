<!-- A rover drives under a canopy and past a mast, which shade the panel on its back. -->
<mujoco model="rover">
  <option timestep="0.005"/>
  <visual>
    <global offwidth="640" offheight="480"/>
  </visual>
  <asset>
    <texture type="skybox" builtin="gradient" rgb1=".35 .55 .9" rgb2=".85 .9 1" width="64"/>
    <mesh name="rock" vertex="-.3 -.2 0  .35 -.25 0  .3 .3 0  -.25 .3 0  -.1 0 .45  .15 -.05 .35"/>
    <mesh name="canopy" vertex="-.5 -.9 0  .5 -.9 0  .5 .9 0  -.5 .9 0  0 -.9 .25  0 .9 .25"/>
  </asset>
  <default>
    <default class="wheel">
      <joint axis="0 1 0" damping="0.05" armature="0.01"/>
      <geom type="cylinder" size=".16 .05" zaxis="0 1 0" rgba=".25 .25 .28 1"/>
    </default>
    <default class="post">
      <geom type="capsule" size=".035" rgba=".6 .6 .65 1"/>
    </default>
  </default>
  <worldbody>
    <light name="sun" directional="true" pos="-2 3 5" dir=".35 -.3 -.9"/>
    <camera name="watch" mode="targetbody" target="rover" pos="1.4 -3.6 2.3"/>
    <geom name="ground" type="plane" size="12 12 1" rgba=".8 .68 .52 1"/>
    <geom type="mesh" mesh="rock" pos="-.3 1.5 0" rgba=".55 .45 .4 1"/>
    <geom type="mesh" mesh="rock" pos="2.8 -.9 0" euler="0 0 70" rgba=".55 .45 .4 1"/>
    <geom type="ellipsoid" size=".35 .22 .18" pos="-.2 -1 .08" rgba=".6 .5 .45 1"/>
    <geom name="canopy" type="mesh" mesh="canopy" pos="1.6 .4 1.3" rgba=".8 .3 .2 1"/>
    <geom class="post" fromto="1.2 1.2 0  1.2 1.2 1.3"/>
    <geom class="post" fromto="2 1.2 0  2 1.2 1.3"/>
    <body name="rover" pos="-.7 0 .16">
      <freejoint/>
      <geom type="box" size=".42 .24 .08" pos="0 0 .08" density="200" rgba=".9 .9 .88 1"/>
      <geom name="panel" type="box" size=".36 .3 .01" pos=".08 0 .19" rgba=".15 .25 .7 1"/>
      <geom class="post" size=".02" fromto="-.36 .15 .16  -.36 .15 .6"/>
      <geom type="sphere" size=".07" pos="-.36 .15 .65" density="100" rgba=".9 .75 .2 1"/>
      <body pos=".3 .32 0" childclass="wheel"><joint name="a"/><geom/></body>
      <body pos=".3 -.32 0" childclass="wheel"><joint name="b"/><geom/></body>
      <body pos="-.3 .32 0" childclass="wheel"><joint name="c"/><geom/></body>
      <body pos="-.3 -.32 0" childclass="wheel"><joint name="d"/><geom/></body>
    </body>
  </worldbody>
  <actuator>
    <velocity joint="a" kv="1"/>
    <velocity joint="b" kv="1"/>
    <velocity joint="c" kv="1"/>
    <velocity joint="d" kv="1"/>
  </actuator>
</mujoco>
