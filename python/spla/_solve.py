"""`solve`, which chooses its own method."""

import warnings
from typing import Any, Literal, overload

from . import _core
from ._errors import AccuracyWarning, count
from ._factor import Factor
from ._libraries import Array, adopted, library_of
from ._matrices import Matrix
from ._operators import Operator
from ._places import Place

# From this estimate on, fewer than two digits of the solution may be right.
POOR_ESTIMATE = 1e-2


class System(Operator):
    """The inverse of A by solvers that keep their work: one for A, and one for its adjoint."""

    _is_inverse = True
    _operand = "b"

    def __init__(self, A: Matrix, limit: int, is_hermitian: bool) -> None:
        self._take(A)
        self.limit = limit
        self.is_hermitian = is_hermitian
        self.solvers: dict[bool, _core.Solver] = {}
        self.reports: list[_core.Report] = []

    def _run(self, place: Place, x: object, y: object, is_adjoint: bool) -> None:
        side = is_adjoint and not self.is_hermitian
        A = self._matrix.export(place, side)
        if side not in self.solvers:
            self.solvers[side] = _core.Solver(A, self.limit)
        self.reports.append(self.solvers[side].solve(place.context, A, x, y))


@overload
def solve(
    A: Any, b: Array, *, maxiter: int = ..., return_report: Literal[False] = ...
) -> Array: ...
@overload
def solve(
    A: Any, b: Array, *, maxiter: int = ..., return_report: Literal[True]
) -> tuple[Array, _core.Report]: ...
def solve(A: Any, b: Array, *, maxiter: int = 5000, return_report: bool = False) -> Any:
    """Solves A x = b for a vector or for each column of b, and waits.

    A rectangular A gives least squares. It picks a factorization or multigrid, whose steps
    `maxiter` limits. It returns a checked solution or raises `NumericalError`. Without
    `return_report`, it gives an `AccuracyWarning` if A is singular or nearly so.
    """
    limit = count("maxiter", maxiter)
    b = adopted(b)
    matrix = Matrix(A, beside=b)
    is_hermitian = False
    if library_of(b).needs_gradient(b) or matrix.library.needs_gradient(matrix.values):
        if matrix.shape[0] != matrix.shape[1]:
            raise NotImplementedError("least squares has no gradient; use detach()")
        place = matrix.place()
        is_hermitian = _core.is_hermitian(place.context, matrix.export(place))
        # Only a factor serves both A and its adjoint.
        if not (is_hermitian or return_report):
            return Factor(matrix, "lu").solve(b)
    system = System(matrix, limit, is_hermitian)
    x = system.matvec(b)
    report = max(system.reports, key=lambda each: each.error_estimate)
    if return_report:
        return x, report
    if report.is_singular:
        warnings.warn("A is singular, so x is one solution of many", AccuracyWarning, stacklevel=2)
    elif not report.error_estimate < POOR_ESTIMATE:
        message = f"A is ill-conditioned: x has a relative error near {report.error_estimate:.0e}"
        warnings.warn(message, AccuracyWarning, stacklevel=2)
    return x
