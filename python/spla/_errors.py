"""The package's own exceptions, and checks of plain arguments."""

import operator
from collections.abc import Mapping
from typing import TypeVar

import numpy as np

Choice = TypeVar("Choice")


class NumericalError(np.linalg.LinAlgError):
    """Values on which a method cannot work.

    `cause` is "singular", "inconsistent", "not_finite", "not_hermitian", "not_positive_definite",
    "no_convergence" or "overflow".
    """

    def __init__(self, message: str, cause: str) -> None:
        super().__init__(message, cause)
        self.cause = cause

    def __str__(self) -> str:
        return str(self.args[0])


class AccuracyWarning(RuntimeWarning):
    """A solution is one of many, or A is so ill-conditioned that few of its digits are right."""


def chosen(name: str, word: str, choices: Mapping[str, Choice]) -> Choice:
    if word not in choices:
        raise ValueError(f"{name} is {word!r} but must be one of {', '.join(map(repr, choices))}")
    return choices[word]


def count(name: str, number: int) -> int:
    if not 0 <= operator.index(number) < 2**63:
        raise ValueError(f"{name} is {number} but must be from 0 to 2**63 - 1")
    return operator.index(number)
