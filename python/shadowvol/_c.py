"""The part of <shadowvol/shadowvol.h> that the package calls. ctypes releases the GIL for it."""

from __future__ import annotations

import ctypes
import operator
import threading
from ctypes import Structure, c_bool, c_double, c_float, c_int32, c_size_t, c_uint32, c_uint64
from pathlib import Path
from typing import Any, NoReturn, TypeVar

import numpy as np
from numpy.typing import NDArray

_PATH = str(Path(__file__).with_name("_library.abi3.so"))
_lib = ctypes.CDLL(_PATH)
_lib.sv_error_message.restype = ctypes.c_char_p
_lib.sv_python_pick_bit.restype = None
_lib.sv_python_version.restype = ctypes.c_char_p
VERSION: str = _lib.sv_python_version().decode()
# Called with the GIL held, so that ctypes raises the exception that it restores.
_raise_signal_error = ctypes.PyDLL(_PATH).sv_python_raise_signal_error
_raise_signal_error.restype = None
# What signals.cpp calls of Python's, in its order.
_SIGNAL_CALLS = ("PyGILState_Ensure", "PyGILState_Release", "PyErr_CheckSignals", "PyErr_Fetch",
                 "PyErr_Restore")
_CANCELLED = 9
_this_thread = threading.local()

# The enums, in C's order.
TYPES = ("none", "float32", "float64", "uint16", "int32", "uint32", "int64", "uint64")
CHOICES = {
    "instruction_set": ("automatic", "baseline", "avx2", "avx512"),
    "depth": ("minus_one_to_one", "zero_to_one", "one_to_zero", "one_to_minus_one"),
    "encoding": ("linear", "window"),
}
_EXCEPTIONS = {1: ValueError, 2: ValueError, 3: ValueError, 4: ValueError, 5: MemoryError}


class Handle(Structure):
    _fields_ = [("id", c_uint64)]


class Id(Structure):
    _fields_ = [("slot", c_uint32), ("generation", c_uint32), ("service", c_uint32)]


# Each class below is named as in C, less the prefix.

class mesh_source(Structure):
    _fields_ = [
        ("size", c_size_t), ("positions", ctypes.c_void_p), ("vertex_count", c_size_t),
        ("stride", c_size_t), ("position_type", c_int32), ("index_type", c_int32),
        ("indices", ctypes.c_void_p), ("index_count", c_size_t), ("weld", c_bool),
        ("weld_distance", c_double), ("normals", ctypes.c_void_p), ("texcoords", ctypes.c_void_p),
        ("colours", ctypes.c_void_p)]


class occluder(Structure):
    _fields_ = [
        ("size", c_size_t), ("mesh", Id), ("layers", c_uint32), ("pose", c_double * 16),
        ("in_depth_buffer", c_bool), ("user_data", c_uint64), ("front_only", c_bool),
        ("material", Id)]


class texture(Structure):
    _fields_ = [
        ("size", c_size_t), ("width", c_int32), ("height", c_int32), ("channels", c_int32),
        ("cube", c_bool), ("srgb", c_bool), ("texels", ctypes.c_void_p), ("byte_count", c_size_t)]


class material(Structure):
    _fields_ = [
        ("size", c_size_t), ("colour", c_double * 4), ("emission", c_double),
        ("specular", c_double), ("shininess", c_double), ("texture", Id),
        ("texture_matrix", c_double * 16)]


class light(Structure):
    _fields_ = [
        ("size", c_size_t), ("position", c_double * 4), ("range", c_double),
        ("axis", c_double * 3), ("half_angle", c_double), ("radius", c_double),
        ("angular_radius", c_double), ("layers", c_uint32), ("user_data", c_uint64),
        ("colour", c_double * 3), ("specular", c_double * 3), ("ambient", c_double * 3),
        ("attenuation", c_double * 3), ("spot_exponent", c_double)]


class view(Structure):
    _fields_ = [
        ("size", c_size_t), ("pose", c_double * 16), ("projection", c_double * 16),
        ("depth", c_int32), ("layers", c_uint32), ("receivers_min", c_double * 3),
        ("receivers_max", c_double * 3), ("method", c_int32), ("keep_caps", c_bool),
        ("user_data", c_uint64), ("ambient", c_double * 3), ("sky_colour", c_double * 3),
        ("sky", Id), ("sky_matrix", c_double * 9), ("sky_distance", c_double)]


class lens(Structure):
    _fields_ = [
        ("size", c_size_t), ("depth", c_int32), ("fov_y", c_double), ("aspect", c_double),
        ("z_near", c_double), ("z_far", c_double)]


class service_config(Structure):
    _fields_ = [
        ("size", c_size_t), ("max_threads", c_int32), ("instruction_set", c_int32),
        ("delivery", c_int32), ("layout", c_int32), ("cache", c_bool), ("cull_by_light", c_bool),
        ("cull_by_view", c_bool), ("batch_triangles", c_size_t), ("split_triangles", c_size_t),
        ("budget_bytes", c_size_t)]


class sensor_config(Structure):
    _fields_ = [
        ("size", c_size_t), ("width", c_int32), ("height", c_int32), ("max_threads", c_int32),
        ("instruction_set", c_int32), ("depth_bias", c_float), ("disc_tolerance", c_double),
        ("colour", c_bool), ("srgb", c_bool), ("barycentrics", c_bool), ("samples", c_int32)]


class batch(Structure):
    _fields_ = [
        ("size", c_size_t), ("state_count", c_size_t), ("views", ctypes.c_void_p),
        ("occluders", ctypes.c_char_p), ("occluder_count", c_size_t), ("poses", ctypes.c_void_p),
        ("lights", ctypes.c_char_p), ("light_count", c_size_t), ("light_values", ctypes.c_void_p),
        ("top_row_first", c_bool), ("colour", ctypes.c_void_p), ("depth", ctypes.c_void_p),
        ("slots", ctypes.c_void_p), ("pixel_count", c_size_t)]


class query_config(Structure):
    _fields_ = [
        ("size", c_size_t), ("max_threads", c_int32), ("instruction_set", c_int32),
        ("disc_tolerance", c_double), ("surface_reach", c_double)]


Struct = TypeVar("Struct", bound=Structure)


def call(name: str, *arguments: object) -> None:
    """Calls sv_`name`, and raises its error. A bare int is a C int, so wrap any other."""
    if not hasattr(_this_thread, "known"):
        _this_thread.known = True
        if threading.current_thread() is threading.main_thread():  # Only it handles signals.
            _lib.sv_python_watch_signals(*(getattr(ctypes.pythonapi, f) for f in _SIGNAL_CALLS))
    status = getattr(_lib, "sv_" + name)(*arguments)
    if status == _CANCELLED:
        _raise_signal_error()
    if status != 0:
        raise _EXCEPTIONS.get(status, RuntimeError)(_lib.sv_error_message().decode())


def helper(name: str, result: Any, *arguments: Any) -> Any:
    """sv_python_`name`, which cannot fail, and is too brief to give up the GIL for."""
    return ctypes.PYFUNCTYPE(result, *arguments)(("sv_python_" + name, _lib))


def address(array: NDArray[Any]) -> ctypes.c_void_p:
    """A pointer that keeps its array alive."""
    return array.ctypes.data_as(ctypes.c_void_p)


def size_of(value: Structure | ctypes.Array[Any]) -> c_size_t:
    return c_size_t(ctypes.sizeof(value))


def choice(name: str, value: str) -> int:
    if value not in CHOICES[name]:
        raise ValueError(f"{name} is {value!r}: give one of {', '.join(CHOICES[name])}")
    return CHOICES[name].index(value)


def struct(kind: type[Struct], **fields: Any) -> Any:
    """A pointer to a struct of defaults, but for the fields that are given and not None."""
    result = kind()
    call(kind.__name__ + "_defaults", ctypes.byref(result), size_of(result))
    for name, value in fields.items():
        if value is None:
            continue
        default = getattr(result, name)
        if name in CHOICES:
            setattr(result, name, choice(name, value))
        elif isinstance(default, ctypes.Array):
            default[:] = value.ravel("F").tolist()
        elif type(default) is int:
            setattr(result, name, operator.index(value))
            if getattr(result, name) != value:  # ctypes wraps silently.
                raise ValueError(f"{name} is {value}: give a number within its range")
        else:
            setattr(result, name, bool(value) if type(default) is bool else value)
    return ctypes.byref(result)


def borrow(pointer: ctypes.c_void_p, count: int, dtype: type[np.generic]) -> NDArray[Any]:
    """A view of the library's memory. Copy it before the next call."""
    if count == 0 or pointer.value is None:
        return np.empty(0, dtype)
    memory = ctypes.c_char * (count * np.dtype(dtype).itemsize)
    return np.frombuffer(memoryview(memory.from_address(pointer.value)), dtype)


def pick_bit(words: NDArray[np.uint32], bit: int) -> NDArray[np.bool_]:
    """One bit of a packed image whose bottom row is first, with its top row first."""
    result = np.empty(words.shape, np.bool_)
    _lib.sv_python_pick_bit(address(words), *map(c_size_t, words.shape), bit, address(result))
    return result


class Object:
    """Owns a handle. Hold `lock` across the calls that C allows one thread at a time."""

    def __init__(self, make: str, end: str, *arguments: object) -> None:
        self.lock = threading.RLock()
        self.handle = Handle()
        self._end = getattr(_lib, "sv_" + end)  # The module may be gone by __del__.
        call(make, *arguments, ctypes.byref(self.handle))

    def __del__(self) -> None:
        if self.handle.id:
            self._end(self.handle)

    def __reduce__(self) -> NoReturn:
        raise TypeError("a sensor or query cannot be copied or pickled: make one in each process")
