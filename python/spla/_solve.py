"""`solve`, which chooses its own method."""

import warnings
from typing import Any, Literal, overload

from . import _core
from ._errors import AccuracyWarning, count
from ._libraries import Array, adopted
from ._matrices import Matrix
from ._operators import Operator
from ._places import Place

# From this estimate on, fewer than two digits of the solution may be right.
POOR_ESTIMATE = 1e-2


class System(Operator):
    """The inverse of A, by a solver that keeps its work for the backward pass."""

    _is_inverse = True
    _operand = "b"

    def __init__(self, A: Matrix, limit: int) -> None:
        self._take(A)
        self.solver = _core.Solver(A.export(A.place()), limit)
        self.reports: list[_core.Report] = []

    def _require_adjoint(self) -> None:
        if self.shape[0] != self.shape[1]:
            raise NotImplementedError("least squares has no gradient; use detach()")

    def _run(self, place: Place, x: object, y: object, is_adjoint: bool) -> None:
        if is_adjoint:
            self.solver.solve_adjoint(place.context, x, y)
        else:
            self.reports.append(self.solver.solve(place.context, self._matrix.export(place), x, y))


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
    system = System(Matrix(A, beside=b), limit)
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
