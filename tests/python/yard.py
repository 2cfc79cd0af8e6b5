"""A scene whose every answer is known in closed form."""

import numpy as np

import shadowvol as sv

SQUARE = np.array([[-1, -1, 0], [1, -1, 0], [1, 1, 0], [-1, 1, 0]])
TRIANGLES = np.array([[0, 1, 2], [0, 2, 3]])


class Yard:
    """A floor of 8 by 8, and a roof of 2 by 2 whose shadow covers x from -3 to -1, y from 1 to 3.

    The view is straight down on 10 by 10, so that a sensor of 20 by 20 has two pixels a unit.
    """

    def __init__(self) -> None:
        self.scene = scene = sv.Scene()
        self.square = scene.add_mesh(SQUARE, TRIANGLES)
        self.floor = scene.add_occluder(self.square, sv.pose(scale=4))
        self.roof = scene.add_occluder(self.square, sv.pose([1, 2, 3]))
        self.sun = scene.add_light(sv.Light.directional([1, 0, 1]))
        self.view = scene.add_view(sv.View(sv.pose([0, 0, 10]), np.diag([0.2, 0.2, -0.05, 1])))
        self.sensor = sv.Sensor(20, 20)

    def lit(self) -> np.ndarray:
        self.sensor.render(self.scene, self.view)
        return self.sensor.lit(self.sun)


def expected_lit(shadow_column: int = 4) -> np.ndarray:
    lit = np.zeros((20, 20), bool)
    lit[2:18, 2:18] = True
    lit[4:8, shadow_column:shadow_column + 4] = False
    return lit
