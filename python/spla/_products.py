"""Products of a sparse matrix with a vector or a dense matrix."""

from typing import Any

from . import _core
from ._libraries import Array, adopted, library_of
from ._matrices import Matrix
from ._operators import Operator
from ._places import Place


class Product(Operator):
    _is_inverse = False

    def __init__(self, A: Matrix) -> None:
        self._take(A)

    def _run(self, place: Place, x: object, y: object, is_adjoint: bool) -> None:
        _core.multiply(place.context, self._matrix.export(place, is_adjoint), x, y)
        # A's library would reuse its memory without waiting for another stream.
        if self._matrix.place() is not place:
            place.context.synchronize()


def multiply(A: Any, x: Array) -> Array:
    """A @ x. It waits for a check of A's indices, so `plan` is faster for repeated products."""
    x = adopted(x)
    matrix = Matrix(A, beside=x)
    if library_of(x).needs_gradient(x):
        matrix.take_copy()
    return Product(matrix).matvec(x)


class Plan(Operator):
    """A copy of a matrix in the layout that multiplies fastest. `plan @ x` does not wait."""

    _is_inverse = False

    def __init__(self, A: Any, *, adjoint: bool = False) -> None:
        matrix = Matrix(A)
        place = matrix.place()
        sides = (False, True) if adjoint else (False,)
        self._plans = [_core.Plan(place.context, matrix.export(place, side)) for side in sides]
        self._take(matrix)

    def update_values(self, A: Any) -> None:
        """Takes new values on the same pattern, and waits. Another pattern raises `ValueError`."""
        matrix = Matrix(A)
        matrix.convert_as(self._matrix)
        place = matrix.place()
        for side, own in zip((False, True), self._plans, strict=False):
            own.update_values(place.context, matrix.export(place, side))
        self._take(matrix)

    def _require_adjoint(self) -> None:
        if len(self._plans) == 1:
            raise ValueError(
                "the adjoint product, and a gradient for x, need plan(A, adjoint=True)"
            )

    def _run(self, place: Place, x: object, y: object, is_adjoint: bool) -> None:
        if is_adjoint:
            self._require_adjoint()
        self._plans[is_adjoint].apply(place.context, x, y)

    def __repr__(self) -> str:
        return f"<{self._plans[0].describe().splitlines()[0]}>"


def plan(A: Any, *, adjoint: bool = False) -> Plan:
    """Plans products with A, and with its conjugate transpose too if `adjoint`. Waits."""
    return Plan(A, adjoint=adjoint)
