"""Where a call runs: a device, a stream, and the context that keeps their memory."""

import functools
import threading
import weakref
from collections.abc import Callable
from typing import Any, TypeVar

from . import _core
from ._libraries import DEFAULT_STREAM, HOST, Array, Shape, library_of

Outcome = TypeVar("Outcome")
PER_THREAD_STREAM = 2


def device_name(device: int) -> str:
    return "the CPU" if device == HOST else f"GPU {device}"


def require_device(name: str, found: int, wanted: int) -> None:
    if found != wanted:
        raise ValueError(f"{name} is on {device_name(found)} but A is on {device_name(wanted)}")


class Place:
    def __init__(self, device: int, stream: int) -> None:
        self.device = device
        self.stream = stream
        self.context = _core.Context(device, stream)
        if device != HOST:
            on_devices.add(self)

    def export(self, array: Array) -> object:
        """The array for `_core`. This stream waits for the one that the array was written on."""
        library = library_of(array)
        if self.device == HOST or library.stream(self.device) == self.stream:
            return library.capsule(array)
        plain = array.detach() if hasattr(array, "detach") else array
        return plain.__dlpack__(stream=self.stream or 1)

    def result(
        self, like: Array, shape: Shape, dtype: str, write: Callable[[Any], Outcome]
    ) -> tuple[Array, Outcome]:
        """A new array of the kind of `like`, and what `write` returns when it has filled it."""
        library = library_of(like)
        made = library.empty(like, shape, dtype)
        if library.knows_streams:
            return made, write(library.capsule(made))
        outcome = write(made)
        self.context.synchronize()
        return like.__array_namespace__().from_dlpack(made), outcome


on_devices: weakref.WeakSet[Place] = weakref.WeakSet()


# Each context has a memory pool, so a program that keeps making streams must not keep them all.
@functools.lru_cache(maxsize=16)
def kept_place(device: int, stream: int, _thread: int) -> Place:
    return Place(device, stream)


def place_of(array: Array) -> Place:
    """The array's device, with its library's current stream."""
    library = library_of(array)
    device = library.device(array)
    stream = DEFAULT_STREAM if device == HOST else library.stream(device)
    return kept_place(device, stream, threading.get_ident() if stream == PER_THREAD_STREAM else 0)


def empty_cache() -> None:
    """Waits, and gives back the GPU memory that spla keeps for reuse."""
    for place in list(on_devices):
        place.context.trim()
