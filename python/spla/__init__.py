"""Sparse solvers for SciPy, CuPy and PyTorch, on the CPU and on CUDA GPUs.

Each call runs where its arrays are, on their library's current stream, and returns their kind of
array. A wrong type raises `TypeError`; a wrong shape, device or index raises `ValueError`.
"""

from importlib.metadata import version

from ._batch import Batch, batch
from ._core import Report
from ._eigen import eigsh
from ._errors import AccuracyWarning, NumericalError
from ._factor import Factor, factorize
from ._matrices import Csr
from ._multigrid import Multigrid, multigrid
from ._places import empty_cache
from ._products import Plan, multiply, plan
from ._solve import solve

__version__ = version("spla")
__all__ = [
    "AccuracyWarning",
    "Batch",
    "Csr",
    "Factor",
    "Multigrid",
    "NumericalError",
    "Plan",
    "Report",
    "batch",
    "eigsh",
    "empty_cache",
    "factorize",
    "multigrid",
    "multiply",
    "plan",
    "solve",
]
