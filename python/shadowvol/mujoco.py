"""MuJoCo's pictures with exact shadows and no GL, and a Scene that follows a model."""

from __future__ import annotations

import operator
from typing import Any, Collection, Sequence

import numpy as np
from numpy.typing import NDArray

from ._mujoco_records import Listing, mujoco
from ._mujoco_scene import MujocoScene, require_poses
from ._mujoco_stage import Images, Stage
from ._sensor import Sensor, check_batch

__all__ = ["Images", "MujocoScene", "Renderer"]

# A batch is drawn in runs of about this many bytes of geoms, which bounds its memory.
_BYTES_AT_ONCE = 2**21
_ALL_CATEGORIES = int(mujoco.mjtCatBit.mjCAT_ALL)
_OF_CAMERA = int(mujoco.mjtObj.mjOBJ_CAMERA)
_SHAPES = {"rgb": ((3,), np.uint8), "depth": ((), np.float32), "segmentation": ((2,), np.int32)}


class Renderer:
    """Stands in for `mujoco.Renderer`. It draws no reflections, and `font_scale` does nothing.

    The colour has 1, 4, 9 or 16 `samples` a pixel: by default 4, or 1 if the model's `offsamples`
    is under 2. `max_threads` is 0 for one a core. One thread at a time may call it.
    """

    def __init__(self, model: Any, height: int = 240, width: int = 320, max_geom: int = 10000,
                 font_scale: Any = None, *, samples: int | None = None,
                 max_threads: int = 0) -> None:
        if samples is None:
            samples = 4 if model.vis.quality.offsamples > 1 else 1
        sensor = Sensor(width, height, samples=samples, max_threads=max_threads)
        self._model, self._shape = model, sensor.shape
        self._listing = Listing(model, max_geom)
        self._stage: Stage | None = Stage(model, self._listing, sensor)
        self._option = mujoco.MjvOption()
        self._cameras: dict[int, Any] = {}
        self._mode = "rgb"

    @property
    def model(self) -> Any:
        """The MjModel."""
        return self._model

    @property
    def scene(self) -> Any:
        """The MjvScene. Its flags, and geoms that are added to it, show in the next `render`."""
        return self._listing.scene

    @property
    def height(self) -> int:
        """In pixels."""
        return self._shape[0]

    @property
    def width(self) -> int:
        """In pixels."""
        return self._shape[1]

    def enable_depth_rendering(self) -> None:
        """Has `render` give float32 distances along the camera's axis, up to the far plane's."""
        self._mode = "depth"

    def disable_depth_rendering(self) -> None:
        """Goes back from depth to colour."""
        self._mode = "rgb" if self._mode == "depth" else self._mode

    def enable_segmentation_rendering(self) -> None:
        """Has `render` give an int32 id and mjtObj for each pixel, or -1 and -1."""
        self._mode = "segmentation"

    def disable_segmentation_rendering(self) -> None:
        """Goes back from segmentation to colour."""
        self._mode = "rgb" if self._mode == "segmentation" else self._mode

    def update_scene(self, data: Any, camera: Any = -1, scene_option: Any = None) -> None:
        """Takes a state. `camera` is a name, a number, -1 for the free camera, or an MjvCamera."""
        self._update(data, self._camera(camera), scene_option)

    def render(self, *, out: NDArray[Any] | None = None) -> NDArray[Any]:
        """The picture, (height, width, 3) of uint8, or the depth or segmentation if it is enabled.

        As with MuJoCo's, segmentation takes an `out` of three channels, and returns a new array.
        """
        stage, (channels, dtype) = self._open(), _SHAPES[self._mode]
        shape = self._shape if self._mode == "depth" else (*self._shape, 3)
        if out is not None and out.shape != shape:
            raise ValueError(f"Expected `out.shape == {shape}`. Got `out.shape={out.shape}`.")
        if self._mode == "segmentation":
            out = None
        fits = out is not None and out.dtype == dtype and out.flags.carray
        image = out if out is not None and fits else np.empty((*self._shape, *channels), dtype)
        if self._listing.eyes[0].frustum_near > 0:
            stage.draw([stage.capture()], Images._make(
                [image[np.newaxis] if name == self._mode else None for name in _SHAPES]))
        else:  # No state has been taken yet.
            far = self._model.vis.map.zfar * self._model.stat.extent
            image[...] = {"rgb": 0, "depth": far, "segmentation": -1}[self._mode]
        if out is not None and not fits:
            out[...] = image
        return image if out is None else out

    def render_batch(self, datas: Sequence[Any], camera: Any = -1, scene_option: Any = None, *,
                     images: Collection[str] = Images._fields) -> Images:
        """The `rgb`, `depth` and `segmentation` of N states, spread over the threads.

        `camera` may also be a list, with one for each state. Only the `images` that are named are
        made. There may be 65,536 states, with 2**30 pixels in all. `scene` is left with the last.
        """
        stage, count = self._open(), len(datas)
        check_batch(count, self._shape)
        if isinstance(images, str) or not set(images) <= set(_SHAPES):
            raise ValueError(f"images is {images!r}: give a list of some of {Images._fields}")
        if isinstance(camera, (list, tuple, np.ndarray)):
            cameras = [self._camera(each) for each in camera]
        else:
            cameras = [self._camera(camera)] * count
        if len(cameras) != count:
            raise ValueError(f"camera holds {len(cameras)}: give one, or one for each of the "
                             f"{count} states")
        result: dict[str, Any] = {
            name: np.empty((count, *self._shape, *channels), dtype) if name in images else None
            for name, (channels, dtype) in _SHAPES.items()}
        states, held = [], 0
        for end, (data, eye) in enumerate(zip(datas, cameras), 1):
            self._update(data, eye, scene_option)
            states.append(stage.capture())
            held += len(states[-1].geoms)
            if end == count or held >= _BYTES_AT_ONCE or stage.bends:
                stage.draw(states, Images(*(None if each is None else each[end - len(states):end]
                                            for each in result.values())))
                states, held = [], 0
        return Images(**result)

    def reload_assets(self) -> None:
        """Reads the model's meshes and texels again, as mjr_uploadMesh and mjr_uploadTexture do.

        Every other change to the model shows without it.
        """
        self._open().reload()

    def close(self) -> None:
        """Frees the meshes, textures and threads."""
        self._stage = None

    def __enter__(self) -> Renderer:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _open(self) -> Stage:
        if self._stage is None:
            raise RuntimeError("render cannot be called after close.")
        return self._stage

    def _update(self, data: Any, camera: Any, option: Any) -> None:
        require_poses(self._model, data)
        option = option or self._option
        # MuJoCo centres an endless plane under the camera that the scene had before the update.
        mujoco.mjv_updateCamera(self._model, data, camera, self._listing.scene)
        mujoco.mjv_updateScene(self._model, data, option, None, camera, _ALL_CATEGORIES,
                               self._listing.scene)

    def _camera(self, given: Any) -> Any:
        if isinstance(given, mujoco.MjvCamera):
            return given
        model = self._model
        if isinstance(given, str):
            number = mujoco.mj_name2id(model, _OF_CAMERA, given)
            if number < 0:
                names = [model.camera(each).name or each for each in range(model.ncam)]
                raise ValueError(f'The camera "{given}" does not exist. The model has {names}.')
        else:
            number = operator.index(given)
        if not -1 <= number < model.ncam:
            raise ValueError(f"The camera id {number} is out of range [-1, {model.ncam}).")
        if number not in self._cameras:
            self._cameras[number] = camera = mujoco.MjvCamera()
            camera.type, camera.fixedcamid = mujoco.mjtCamera.mjCAMERA_FIXED, number
        if number < 0:
            mujoco.mjv_defaultFreeCamera(model, self._cameras[number])
        return self._cameras[number]
