"""Many small systems with one pattern."""

from typing import Any

import numpy as np

from . import _core
from ._errors import NumericalError
from ._libraries import Array, adopted, library_of, refuse_gradient
from ._matrices import Csr, Matrix, value_type
from ._places import place_of, require_device


class Batch:
    """The factors of many matrices with one pattern. Row m of each array is member m's."""

    def __init__(self, pattern: Any, values: Array) -> None:
        self._matrix = Matrix(pattern, "the pattern")
        layout = getattr(pattern, "format", None) or getattr(pattern, "layout", "")
        if not (isinstance(pattern, Csr) or str(layout).endswith("csr")):
            raise TypeError("the pattern must be CSR, since `values` follows its order")
        values = adopted(values)
        self._matrix.convert(value_type("values", values), self._matrix.index_type)
        columns = self._columns("values", values, len(self._matrix.indices))
        place = place_of(columns)
        self._batch = _core.Batch(place.context, self._matrix.export(place), place.export(columns))

    def _columns(self, name: str, array: Array, length: int) -> Array:
        A, library = self._matrix, library_of(array)
        refuse_gradient("batch", array)
        require_device(name, library.device(array), A.device)
        if array.ndim != 2 or array.shape[1] != length:
            raise ValueError(f"{name} has the shape {tuple(array.shape)}, not (members, {length})")
        if not np.can_cast(value_type(name, array, A.dtype), A.dtype):
            raise TypeError(f"{name} holds {array.dtype} but the batch holds {A.dtype}")
        return library.packed(array, A.dtype).T

    def refactor(self, values: Array) -> None:
        """Factors new values for as many members, and waits."""
        columns = self._columns("values", adopted(values), len(self._matrix.indices))
        place = place_of(columns)
        self._batch.refactor(place.context, place.export(columns))

    def solve(self, b: Array, *, return_failures: bool = False) -> Any:
        """Solves each member for its row of b, and waits.

        If a member fails, this raises `NumericalError`. With `return_failures`, its row is NaN
        instead, and a dictionary from such members to their causes is returned too.
        """
        A = self._matrix
        columns = self._columns("b", adopted(b), A.shape[0])
        place = place_of(columns)
        given = place.export(columns)
        x, causes = place.result(
            columns,
            tuple(columns.shape),
            A.dtype,
            lambda made: self._batch.solve(place.context, given, made),
        )
        x = x.T
        failures = {m: cause.name for m, cause in enumerate(causes) if cause is not None}
        if return_failures:
            return x, failures
        for member, cause in failures.items():
            raise NumericalError(f"{len(failures)} members failed; member {member}: {cause}", cause)
        return x


def batch(pattern: Any, values: Array) -> Batch:
    """Factors a matrix for each row of `values`, which replaces a CSR matrix's own. Waits."""
    return Batch(pattern, values)
