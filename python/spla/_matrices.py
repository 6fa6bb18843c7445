"""Takes each library's sparse matrices as three arrays, with types that are compiled."""

import operator
import sys
from dataclasses import dataclass
from typing import Any

import numpy as np

from . import _core
from ._libraries import Array, adopted, library_of, name_of
from ._places import Place, place_of, require_device

FLOATING = ("float32", "float64", "complex64", "complex128")
LARGEST_INT32 = 2**31 - 1


def is_integer(dtype: str) -> bool:
    return dtype.startswith(("int", "uint", "bool"))


def value_type(name: str, array: Array, for_integers: str = "float64") -> str:
    dtype = name_of(array.dtype)
    if dtype in FLOATING:
        return dtype
    if is_integer(dtype):
        return for_integers
    raise TypeError(f"{name} holds {dtype}; spla takes integers, {', '.join(FLOATING)}")


def is_double(dtype: str) -> bool:
    return dtype in ("float64", "complex128")


@dataclass(frozen=True, eq=False)
class Csr:
    """A CSR matrix as three arrays of one library, in SciPy's order. Nothing is copied.

    It serves libraries that have no sparse type, and gives PyTorch's `data` a dense gradient.
    """

    data: Array
    indices: Array
    indptr: Array
    shape: tuple[int, int]


def torch_arrays(name: str, A: Any) -> tuple[Array, Array, Array, bool]:
    torch = sys.modules["torch"]
    if A.layout is torch.sparse_csr:
        return A.values(), A.col_indices(), A.crow_indices(), False
    if A.layout is torch.sparse_csc:
        return A.values(), A.row_indices(), A.ccol_indices(), True
    if A.layout is not torch.sparse_coo or A.sparse_dim() != 2:
        raise TypeError(f"{name} must have the layout sparse_csr, sparse_csc or sparse_coo")
    places = A._indices()
    if ((places < 0) | (places >= places.new_tensor(A.shape)[:, None])).any():
        raise ValueError(f"{name} has an index outside its shape")
    A = A.coalesce()
    rows, columns = A.indices()
    starts = torch.arange(A.shape[0] + 1, device=A.device)
    return A.values(), columns, torch.searchsorted(rows.contiguous(), starts), False


def arrays_of(name: str, A: Any) -> tuple[Array, Array, Array, bool]:
    """Values, indices, offsets, and whether they are by columns."""
    if isinstance(A, Csr):
        return adopted(A.data), adopted(A.indices), adopted(A.indptr), False
    if hasattr(A, "crow_indices"):
        return torch_arrays(name, A)
    if A.format not in ("csr", "csc"):
        A = A.tocsr()
    return A.data, A.indices, A.indptr, A.format == "csc"


class Matrix:
    """A caller's matrix. `dtype` is that of the arithmetic and of the results."""

    def __init__(self, A: Any, name: str = "A", *, beside: Array = None) -> None:
        """The values get double precision if the array `beside` has it."""
        if not (isinstance(A, Csr) or hasattr(A, "tocsr") or hasattr(A, "crow_indices")):
            raise TypeError(
                f"{name} is a {type(A).__name__}, but must be a sparse matrix of SciPy, CuPy or "
                "PyTorch, or a spla.Csr"
            )
        if len(A.shape) != 2 or min(A.shape) < 0 or max(A.shape) >= 2**62:
            raise ValueError(f"{name} has the shape {tuple(A.shape)}, which is no matrix's")
        self.shape = (operator.index(A.shape[0]), operator.index(A.shape[1]))
        values, indices, offsets, self.is_by_columns = arrays_of(name, A)
        self.library = library_of(values)
        self.device = self.library.device(values)
        for part in (indices, offsets):
            if library_of(part) is not self.library or not is_integer(name_of(part.dtype)):
                raise TypeError(f"{name}'s indices must be integers, of the library of its values")
            require_device(f"an index array of {name}", self.library.device(part), self.device)

        self.dtype = value_type(name, values)
        if beside is not None and is_double(name_of(beside.dtype)):
            self.dtype = "complex128" if self.dtype.startswith("complex") else "float64"
        self.given = (values, indices, offsets)
        narrow = name_of(indices.dtype) == name_of(offsets.dtype) == "int32"
        self.convert(self.dtype, "int32" if narrow else "int64")

    def convert(self, dtype: str, index_type: str) -> None:
        values, indices, offsets = self.given
        self.dtype = "complex128" if dtype == "complex64" else dtype
        self.index_type = index_type if dtype == "float64" else "int32"
        self.values = self.library.packed(values, self.dtype)
        self.indices = self.packed_indices(indices)
        self.offsets = self.packed_indices(offsets)

    def convert_as(self, other: "Matrix") -> None:
        """Takes the types and device of the matrix that an object was made from."""
        require_device("the new matrix", self.device, other.device)
        if not np.can_cast(self.dtype, other.dtype):
            raise TypeError(f"the new matrix holds {self.dtype} but A holds {other.dtype}")
        if (self.dtype, self.index_type) != (other.dtype, other.index_type):
            self.convert(other.dtype, other.index_type)

    def packed_indices(self, array: Array) -> Array:
        if self.index_type == "int32" and name_of(array.dtype) != "int32":
            if max(*self.shape, *self.values.shape) > LARGEST_INT32:
                raise ValueError("a matrix with sizes past 2**31 - 1 must hold float64")
            # An index that does not fit must stay out of range.
            array = self.library.packed(array, "int64").clip(-1, LARGEST_INT32)
        return self.library.packed(array, self.index_type)

    def take_copy(self) -> None:
        """For a later backward pass. PyTorch notices changes to its own tensors alone."""
        if hasattr(self.values, "copy"):
            self.values, self.indices = self.values.copy(), self.indices.copy()
            self.offsets = self.offsets.copy()

    def place(self) -> Place:
        return place_of(self.values)

    def export(self, place: Place, is_adjoint: bool = False) -> _core.Matrix:
        lines, length = self.shape[::-1] if self.is_by_columns else self.shape
        values, is_flipped = self.values, self.is_by_columns != is_adjoint
        if is_adjoint and not is_flipped:  # the library conjugates only what it transposes
            values = self.library.conjugate(values)
        return _core.Matrix(
            place.export(values),
            place.export(self.indices),
            place.export(self.offsets),
            lines,
            length,
            is_flipped,
            is_adjoint and is_flipped,
        )
