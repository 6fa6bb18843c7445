"""Sparse factors."""

from typing import Any, Literal

from . import _core
from ._errors import chosen
from ._libraries import Array, adopted, library_of
from ._matrices import Matrix
from ._operators import Operator
from ._places import Place

Method = Literal["auto", "cholesky", "ldlt", "lu"]


class Factor(Operator):
    """The factors of a square matrix. As a linear operator it is the inverse."""

    _is_inverse = True
    _operand = "b"

    def __init__(self, A: Any, method: Method = "auto") -> None:
        wanted = chosen("method", method, _core.FactorMethod.__members__)
        matrix = Matrix(A)
        place = matrix.place()
        self._factor = _core.Factor(place.context, matrix.export(place), wanted)
        self._take(matrix)

    @property
    def method(self) -> str:
        """The method in use, which is never "auto"."""
        return self._factor.method().name

    def refactor(self, A: Any) -> None:
        """Factors new values on the same pattern, and waits. It raises as `factorize` does."""
        matrix = Matrix(A)
        matrix.convert_as(self._matrix)
        place = matrix.place()
        self._factor.refactor(place.context, matrix.export(place))
        self._take(matrix)

    def solve(self, b: Array, trans: Literal["N", "T", "H"] = "N") -> Array:
        """Solves with A, its transpose ("T") or its conjugate transpose ("H"), and waits.

        The solution is checked and refined. If that fails, it raises `NumericalError`.
        """
        is_adjoint = chosen("trans", trans, {"N": False, "T": True, "H": True})
        if trans == "T" and self._matrix.dtype == "complex128":
            b = adopted(b)
            conjugate = library_of(b).conjugate
            return conjugate(self._apply(conjugate(b), True))
        return self._apply(b, is_adjoint)

    def _run(self, place: Place, x: object, y: object, is_adjoint: bool) -> None:
        self._factor.solve(place.context, x, y, is_adjoint)

    def __repr__(self) -> str:
        return f"<{self._factor.describe().strip()}>"


def factorize(A: Any, method: Method = "auto") -> Factor:
    """Factors a square matrix, and waits. "auto" takes the first of the others that A allows.

    It raises `NumericalError` if A is singular, or does not suit the method.
    """
    return Factor(A, method)
