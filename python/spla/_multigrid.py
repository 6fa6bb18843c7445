"""Algebraic multigrid."""

from typing import Any, Literal

from . import _core
from ._errors import NumericalError, chosen, count
from ._libraries import Array, adopted, library_of, refuse_gradient
from ._matrices import Matrix, value_type
from ._operators import Operator
from ._places import Place, require_device

Method = Literal["auto", "aggregation", "classical"]


class Multigrid(Operator):
    """A multigrid hierarchy. As a linear operator it is one V-cycle, which does not wait."""

    _is_inverse = None

    def __init__(self, A: Any, method: Method = "auto", *, near_null_space: Array = None) -> None:
        wanted = chosen("method", method, _core.MultigridMethod.__members__)
        matrix = Matrix(A)
        place = matrix.place()
        vectors = None
        if near_null_space is not None:
            given = adopted(near_null_space)
            library = library_of(given)
            require_device("near_null_space", library.device(given), matrix.device)
            if method == "classical":
                raise ValueError('near_null_space needs the method "aggregation"')
            if value_type("near_null_space", given).startswith("complex") > (
                matrix.dtype == "complex128"
            ):
                raise TypeError("near_null_space is complex but A is real")
            vectors = place.export(library.packed(given, matrix.dtype))
        self._hierarchy = _core.Multigrid(place.context, matrix.export(place), wanted, vectors)
        self._take(matrix)

    @property
    def method(self) -> str:
        """The method in use, which is never "auto"."""
        return self._hierarchy.method().name

    def update_values(self, A: Any) -> None:
        """Takes new values on the same pattern, and waits. Another pattern raises `ValueError`."""
        matrix = Matrix(A)
        matrix.convert_as(self._matrix)
        place = matrix.place()
        self._hierarchy.update_values(place.context, matrix.export(place))
        self._take(matrix)

    def solve(self, b: Array, *, rtol: float | None = None, maxiter: int = 500) -> Array:
        """Solves A x = b for one vector by CG or BiCGStab, and waits.

        The residual ends below `rtol` times b: by default 1e-8, or 1e-4 in single precision. If it
        does not, this raises `NumericalError`.
        """
        b = adopted(b)
        refuse_gradient("Multigrid.solve", b, self._matrix.values)
        if rtol is None:
            rtol = 1e-4 if self._matrix.dtype == "float32" else 1e-8
        return Iteration(self, rtol, count("maxiter", maxiter)).matvec(b)

    def _run(self, place: Place, x: object, y: object, is_adjoint: bool) -> None:
        if is_adjoint:
            raise NotImplementedError("a V-cycle has no adjoint; use CG, GMRES or BiCGStab")
        self._hierarchy.apply(place.context, x, y)

    def __repr__(self) -> str:
        return f"<{self._hierarchy.describe().strip()}>"


class Iteration(Operator):
    _is_inverse = None
    _operand = "b"

    def __init__(self, cycle: Multigrid, tolerance: float, limit: int) -> None:
        self._take(cycle._matrix)
        self.hierarchy = cycle._hierarchy
        self.tolerance = tolerance
        self.limit = limit

    def _run(self, place: Place, x: object, y: object, is_adjoint: bool) -> None:
        A = self._matrix.export(place)
        outcome = self.hierarchy.solve(place.context, A, x, y, self.tolerance, self.limit)
        if not outcome.converged:
            raise NumericalError(f"multigrid did not converge: {outcome}", "no_convergence")


def multigrid(A: Any, method: Method = "auto", *, near_null_space: Array = None) -> Multigrid:
    """Builds a multigrid preconditioner, and waits.

    "auto" is "aggregation" for a Hermitian A, and otherwise "classical". The columns of
    `near_null_space` are vectors that A nearly annihilates, such as rigid-body modes.
    """
    return Multigrid(A, method, near_null_space=near_null_space)
