"""Eigenpairs of Hermitian matrices."""

from typing import Any, Literal

import numpy as np

from . import _core
from ._errors import NumericalError, chosen, count
from ._libraries import refuse_gradient
from ._matrices import Matrix
from ._places import require_device

SPECTRA = {
    "LM": _core.Spectrum.largest_modulus,
    "SM": _core.Spectrum.nearest,
    "LA": _core.Spectrum.largest,
    "SA": _core.Spectrum.smallest,
}


def eigsh(
    A: Any,
    k: int = 6,
    M: Any = None,
    sigma: float | None = None,
    which: Literal["LM", "SM", "LA", "SA"] = "LM",
    *,
    ncv: int | None = None,
    maxiter: int | None = None,
    tol: float = 0,
    return_eigenvectors: bool = True,
    multigrid: bool = False,
) -> Any:
    """Finds k eigenpairs of A x = w x, or of A x = w M x, and waits. The values ascend.

    `which` asks for the largest or smallest in modulus or algebraically, and `sigma` for those
    nearest to it. With `multigrid`, the smallest of a definite A are found with no factor. A `tol`
    of 0 means the method's default. It raises `NumericalError` unless every pair converges.
    """
    wanted = chosen("which", which, SPECTRA)
    if sigma is not None:
        if which != "LM" or multigrid:
            raise ValueError('sigma needs which="LM", and no multigrid')
        wanted = _core.Spectrum.nearest
    if multigrid:
        if which != "SA":
            raise ValueError('multigrid needs which="SA"')
        wanted = _core.Spectrum.smallest_by_multigrid
    options = _core.EigenOptions(
        wanted,
        float(sigma or 0),
        float(tol) or None,
        None if maxiter is None else count("maxiter", maxiter),
        None if ncv is None else count("ncv", ncv),
    )
    stiffness = Matrix(A)
    mass = None if M is None else Matrix(M, "M")
    if not 0 < count("k", k) <= stiffness.shape[0]:
        raise ValueError(f"k is {k} but must be from 1 to {stiffness.shape[0]}")
    if mass is not None:
        require_device("M", mass.device, stiffness.device)
        refuse_gradient("eigsh", mass.values)
        dtype = np.promote_types(stiffness.dtype, mass.dtype).name
        index_type = max(stiffness.index_type, mass.index_type)
        stiffness.convert(dtype, index_type)
        mass.convert(dtype, index_type)
    like, library, place = stiffness.values, stiffness.library, stiffness.place()
    refuse_gradient("eigsh", like)
    pencil = stiffness.export(place), None if mass is None else mass.export(place)
    vectors, outcome = place.result(
        like,
        (stiffness.shape[0], k),
        stiffness.dtype,
        lambda made: _core.eigenpairs(place.context, *pencil, made, options),
    )
    if not outcome.converged:
        raise NumericalError(f"eigsh did not converge: {outcome}", "no_convergence")
    found = outcome.values
    values = library.from_list(like, sorted(found), np.finfo(stiffness.dtype).dtype.name)
    if not return_eigenvectors:
        return values
    order = sorted(range(k), key=found.__getitem__)
    return values, vectors[:, order]
