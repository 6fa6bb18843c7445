"""What plans, factors and multigrid share: they map arrays to arrays."""

import abc

import numpy as np

from ._libraries import Array, adopted, library_of, name_of, refuse_gradient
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
        self._version = A.values._version if self._is_tracked else None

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
            x, shape, self._matrix.working, lambda y: self._run(place, given, y, is_adjoint)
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
        if A.working == "float32" and is_double(given):
            raise TypeError(f"{self._operand} holds {given} but A holds float32; convert either")
        if given.startswith("complex") and A.working != "complex128":
            return self._apply(x.real, is_adjoint) + 1j * self._apply(x.imag, is_adjoint)
        x = library.packed(x, A.working)
        if library.needs_gradient(x) or (self._is_tracked and library is A.library):
            y = self._map_with_gradient(x, is_adjoint)
        else:
            y = self._map(x, is_adjoint)
        if A.dtype != name_of(y.dtype) and not is_double(given):
            return library.packed(y, A.dtype)
        return y

    def _map_with_gradient(self, x: Array, is_adjoint: bool) -> Array:
        from ._gradients import Mapping

        values = self._matrix.values
        if not (library_of(x).needs_gradient(x) or self._matrix.library.needs_gradient(values)):
            return self._map(x, is_adjoint)
        if self._is_inverse is None:
            refuse_gradient(type(self).__name__, x, values)
        if self._is_tracked and values._version != self._version:
            raise RuntimeError(
                f"A's values have changed since this {type(self).__name__} took them; give it the "
                "new ones, or make it from A.detach()"
            )
        if x.requires_grad:
            self._require_adjoint()
        return Mapping.apply(values if self._is_tracked else None, x, self, is_adjoint)

    def matvec(self, x: Array) -> Array:
        """The map of a vector, or of each column of a matrix."""
        return self._apply(x)

    def rmatvec(self, x: Array) -> Array:
        """The same for the conjugate transpose."""
        return self._apply(x, True)

    matmat = __matmul__ = matvec
    rmatmat = rmatvec
