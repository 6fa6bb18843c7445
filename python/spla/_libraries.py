"""What differs between the array libraries. None but NumPy is imported before the caller has."""

import functools
import sys
from typing import Any

import numpy as np

from . import _core

Array = Any
Shape = tuple[int, ...]
HOST = -1
DEFAULT_STREAM = 0


@functools.cache
def name_of(dtype: object) -> str:
    """NumPy's name for any library's dtype."""
    return getattr(dtype, "name", None) or str(dtype).rpartition(".")[2]


class Library:
    """NumPy, and the base of the others."""

    # If not, a result is finished before that library gets it.
    knows_streams = True

    def adopt(self, array: Array) -> Array:
        """An array that the other members take."""
        if np.ma.is_masked(array):
            raise TypeError("spla takes no array with masked elements")
        return np.asarray(array)

    def device(self, array: Array) -> int:
        return HOST

    def stream(self, device: int) -> int:
        return DEFAULT_STREAM

    def packed(self, array: Array, dtype: str) -> Array:
        """The array itself if it has this dtype and no gaps, and otherwise a copy."""
        if array.dtype == dtype and array.flags.forc and array.flags.aligned:
            return array
        return array.astype(dtype, order="C")

    def capsule(self, array: Array) -> object:
        """The array for `_core`, for work on this library's current stream."""
        return array

    def empty(self, like: Array, shape: Shape, dtype: str) -> Array:
        return np.empty(shape, dtype)

    def from_list(self, like: Array, numbers: list[float], dtype: str) -> Array:
        return np.array(numbers, dtype)

    def conjugate(self, array: Array) -> Array:
        return array.conj()

    def needs_gradient(self, array: Array) -> bool:
        return False


class CuPy(Library):
    def __init__(self) -> None:
        self.cupy = sys.modules["cupy"]

    def adopt(self, array: Array) -> Array:
        return array

    def device(self, array: Array) -> int:
        return int(array.data.device_id)

    def stream(self, device: int) -> int:
        return int(self.cupy.cuda.get_current_stream(device).ptr)

    def packed(self, array: Array, dtype: str) -> Array:
        if array.dtype == dtype and array.flags.forc:
            return array
        with array.device:
            return array.astype(dtype, order="C")

    def capsule(self, array: Array) -> object:
        return array.__dlpack__(stream=-1)

    def empty(self, like: Array, shape: Shape, dtype: str) -> Array:
        with like.device:
            return self.cupy.empty(shape, dtype)

    def from_list(self, like: Array, numbers: list[float], dtype: str) -> Array:
        with like.device:
            return self.cupy.array(numbers, dtype)


class Torch(Library):
    def __init__(self) -> None:
        self.torch = sys.modules["torch"]

    def adopt(self, array: Array) -> Array:
        if array.layout is not self.torch.strided:
            raise TypeError("a vector or a dense matrix is needed here, not a sparse tensor")
        return array

    def device(self, array: Array) -> int:
        if not (array.is_cuda or array.is_cpu):
            raise ValueError(f"spla runs on the CPU and on CUDA GPUs, not on {array.device}")
        return int(array.get_device())

    def stream(self, device: int) -> int:
        # The public call makes a Stream object, which takes as long as a small product.
        return int(self.torch._C._cuda_getCurrentRawStream(device))

    def packed(self, array: Array, dtype: str) -> Array:
        if name_of(array.dtype) != dtype:
            array = array.to(getattr(self.torch, dtype))
        # A lazy conjugate or negative would be lost in a capsule.
        array = array.resolve_conj().resolve_neg()
        if array.is_contiguous() or (array.ndim == 2 and array.T.is_contiguous()):
            return array
        return array.contiguous()

    def capsule(self, array: Array) -> object:
        return self.torch.utils.dlpack.to_dlpack(array)

    def empty(self, like: Array, shape: Shape, dtype: str) -> Array:
        return like.new_empty(shape, dtype=getattr(self.torch, dtype))

    def from_list(self, like: Array, numbers: list[float], dtype: str) -> Array:
        return like.new_tensor(numbers, dtype=getattr(self.torch, dtype))

    def conjugate(self, array: Array) -> Array:
        return array.conj_physical()

    def needs_gradient(self, array: Array) -> bool:
        if array.requires_grad and self.torch.is_grad_enabled():
            return True
        # PyTorch then refuses forward mode, where it would otherwise drop the tangent.
        forward = self.torch.autograd.forward_ad
        return forward._current_level >= 0 and forward.unpack_dual(array).tangent is not None


class Standard(Library):
    """Any other library with DLPack, such as JAX. Its work goes to the default stream."""

    knows_streams = False

    def device(self, array: Array) -> int:
        kind, number = array.__dlpack_device__()
        if kind not in (1, 2, 3):
            raise ValueError(f"spla runs on the CPU and on CUDA GPUs, not on DLPack's type {kind}")
        return int(number) if kind == 2 else HOST

    def adopt(self, array: Array) -> Array:
        if hasattr(array, "__array_namespace__"):
            return array
        if self.device(array) == HOST:
            return np.from_dlpack(array)
        raise TypeError("this array's library has no array API; convert it with a from_dlpack")

    def packed(self, array: Array, dtype: str) -> Array:
        if name_of(array.dtype) == dtype:
            return array
        names = array.__array_namespace__()
        return names.astype(array, getattr(names, dtype))

    def capsule(self, array: Array) -> object:
        if self.device(array) == HOST:
            return super().packed(np.from_dlpack(array), name_of(array.dtype))
        return array.__dlpack__(stream=1)  # DLPack's number for the default stream

    def empty(self, like: Array, shape: Shape, dtype: str) -> Array:
        if self.device(like) == HOST:
            return np.empty(shape, dtype)
        return _core.empty_on_device(self.capsule(self.packed(like, dtype)), shape)

    def from_list(self, like: Array, numbers: list[float], dtype: str) -> Array:
        return like.__array_namespace__().asarray(np.array(numbers, dtype), device=like.device)


NUMPY = Library()


@functools.cache
def library_of_type(kind: Any) -> Library:
    for module, name, library in [("torch", "Tensor", Torch), ("cupy", "ndarray", CuPy)]:
        if issubclass(kind, getattr(sys.modules.get(module), name, ())):
            return library()
    if hasattr(kind, "__dlpack__") and not issubclass(kind, np.ndarray):
        return Standard()
    return NUMPY


def library_of(array: Array) -> Library:
    return library_of_type(array.__class__)


def adopted(array: Array) -> Array:
    return library_of(array).adopt(array)


def refuse_gradient(call: str, *arrays: Array) -> None:
    if any(library_of(array).needs_gradient(array) for array in arrays):
        raise NotImplementedError(f"{call} has no gradient; use detach() or torch.no_grad()")
