"""What plans, factors and multigrid share: they map arrays to arrays."""

import abc
from typing import NoReturn

import numpy as np

from ._libraries import Array, adopted, library_of, refuse_gradient
from ._matrices import Matrix, is_double, value_type
from ._places import Place, place_of, require_device


class Operator(abc.ABC):
    """A linear map that SciPy's and CuPy's solvers take as they do a `LinearOperator`."""

    shape: tuple[int, int]
    dtype: np.dtype

    # Whether it applies the inverse of A; None if it does so only roughly, and has no gradient.
    _is_inverse: bool | None
    _operand = "x"

    def _take(self, A: Matrix) -> None:
        self.shape = A.shape[::-1] if self._is_inverse else A.shape
        self.dtype = np.dtype(A.dtype)
        self._matrix = A
        self._is_tracked = getattr(A.values, "requires_grad", False)
        self._version = A.given[0]._version if self._is_tracked else None

    def __reduce__(self) -> NoReturn:
        raise TypeError(f"a {type(self).__name__} cannot be copied or pickled")

    @abc.abstractmethod
    def _run(self, place: Place, x: object, y: object, is_adjoint: bool) -> None: ...

    def _require_adjoint(self) -> None:  # noqa: B027
        """Raises if there is no adjoint map."""

    def _map(self, x: Array, is_adjoint: bool) -> Array:
        """For an x that has passed the checks."""
        place = place_of(x)
        require_device(self._operand, place.device, self._matrix.device)
        given = library_of(x).capsule(x)
        shape = (self.shape[is_adjoint], *x.shape[1:])
        return place.result(
            x, shape, self._matrix.dtype, lambda y: self._run(place, given, y, is_adjoint)
        )[0]

    def _apply(self, x: Array, is_adjoint: bool = False) -> Array:
        x = adopted(x)
        library, A = library_of(x), self._matrix
        rows = self.shape[not is_adjoint]
        if x.ndim not in (1, 2) or x.shape[0] != rows:
            raise ValueError(
                f"{self._operand} has the shape {tuple(x.shape)} but must have ({rows},) or "
                f"({rows}, k), since A is {A.shape[0]} x {A.shape[1]}"
            )
        given = value_type(self._operand, x, A.dtype)
        if A.dtype == "float32" and is_double(given):
            raise TypeError(f"{self._operand} holds {given} but A holds float32; convert either")
        if given.startswith("complex") and A.dtype != "complex128":
            return self._apply(x.real, is_adjoint) + 1j * self._apply(x.imag, is_adjoint)
        x = library.packed(x, A.dtype)
        if library.needs_gradient(x) or (library is A.library and library.needs_gradient(A.values)):
            return self._map_with_gradient(x, is_adjoint)
        return self._map(x, is_adjoint)

    def _map_with_gradient(self, x: Array, is_adjoint: bool) -> Array:
        from ._gradients import Mapping

        values = self._matrix.values
        if self._is_inverse is None:
            refuse_gradient(type(self).__name__, x, values)
        if self._is_tracked and self._matrix.given[0]._version != self._version:
            raise RuntimeError(
                f"A's values have changed since this {type(self).__name__} took them; give it the "
                "new ones, or make it from A.detach()"
            )
        if x.requires_grad or self._is_inverse:
            self._require_adjoint()
        return Mapping.apply(values, x, self, is_adjoint)

    def matvec(self, x: Array) -> Array:
        """The map of a vector, or of each column of a matrix."""
        return self._apply(x)

    def rmatvec(self, x: Array) -> Array:
        """The same for the conjugate transpose."""
        return self._apply(x, True)

    matmat = __matmul__ = matvec
    rmatmat = rmatvec
